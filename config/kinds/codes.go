package kinds

// Code is the stable name of a kind of finding. Scripts depend on these.
type Code string

// Errors in reading a blueprint.
const (
	CodeSyntax         Code = "syntax"
	CodeUnreadableFile Code = "unreadable-file"
	CodeNoBlueprint    Code = "no-blueprint"
	CodeLimit          Code = "limit"
	CodeVariable       Code = "variable"
	CodeExpression     Code = "expression"
	CodeUnknownBlock   Code = "unknown-block"
	CodeUnknownField   Code = "unknown-field"
	CodeMissingField   Code = "missing-field"
	CodeInvalidField   Code = "invalid-field"
	CodeSecretValue    Code = "secret-value"
	CodeDuplicate      Code = "duplicate"
)

// Errors in validating a request against the catalog.
const (
	CodeUnknownReference Code = "unknown-reference"
	CodeInvalidReference Code = "invalid-reference"
	CodeCycle            Code = "cycle"
	CodeUnknownProperty  Code = "unknown-property"
	CodeMissingProperty  Code = "missing-property"
	CodeInvalidProperty  Code = "invalid-property"
	CodeInvalidState     Code = "invalid-state"
	CodeCardinality      Code = "cardinality"
	CodeConstraint       Code = "constraint"
	CodeRuleFailed       Code = "rule-failed" // a warning for an entity that already fails
	CodeImmutable        Code = "immutable"
	CodeInvalidDeletion  Code = "invalid-deletion"
	CodeStillReferenced  Code = "still-referenced"
	CodePreventDestroy   Code = "prevent-destroy"
	CodeForceRequired    Code = "force-required"
	CodeInvalidMove      Code = "invalid-move"
	CodeInvalidTarget    Code = "invalid-target"
	CodeCannotPrune      Code = "cannot-prune"
	CodePruneLimit       Code = "prune-limit"
	CodeCannotRollBack   Code = "cannot-roll-back"
	CodeForbidden        Code = "forbidden"
	CodeRunInProgress    Code = "run-in-progress"
	CodeStalePlan        Code = "stale-plan"
)

// Destructive edits.
const (
	CodeStateInUse        Code = "state-in-use"
	CodePropertyHasValues Code = "property-has-values"
)

// Warnings.
const (
	CodeNewCatalog           Code = "new-catalog"
	CodeNewEnvironment       Code = "new-environment"
	CodeNonconforming        Code = "nonconforming"
	CodeRevertsAcceptedDrift Code = "reverts-accepted-drift"
	CodeRevertsAction        Code = "reverts-action"
	CodeDeletesDriftEvents   Code = "deletes-drift-events"
	CodeDeletesSecretValues  Code = "deletes-secret-values"
	CodeDeletesNotifications Code = "deletes-notifications"
	CodeNotifyCredentials    Code = "notify-credentials"
	CodeForwardReference     Code = "forward-reference"
	CodeNotEnforced          Code = "not-enforced"
	CodeNotRunnable          Code = "not-runnable"
	CodeUnknownActionState   Code = "unknown-action-state"
	CodeOrphaned             Code = "orphaned"
	CodeMovedTrackedEntity   Code = "moved-tracked-entity"
	CodeMoveChangesMeaning   Code = "move-changes-meaning"
	CodeUnusedMove           Code = "unused-move"
	CodeTargeted             Code = "targeted"
	CodeNotRestored          Code = "not-restored"
	CodeTakesOver            Code = "takes-over"
	CodeIgnoredFiles         Code = "passed-over"
	CodeLocationCredentials  Code = "location-credentials"
	CodeSchemaDependsOnEnv   Code = "schema-depends-on-env"
	CodeTotalsRow            Code = "totals-row"
	CodeTextComparedAsNumber Code = "text-compared-as-number"
	CodeStoredOnly           Code = "stored-only"
)

// Findings of a drift scan, an import or a write-back.
const (
	CodeSourceFailed    Code = "source-failed"
	CodeNoMatch         Code = "no-match"
	CodeSerialDecreased Code = "serial-decreased"
	CodeSourcesDisagree Code = "sources-disagree"
	CodeUnmanaged       Code = "unmanaged"
	CodeUnwatched       Code = "unwatched"
	CodeUnusedMap       Code = "unused-map"
	CodeAmbiguousEntity Code = "ambiguous-entity"
	CodeRenamed         Code = "renamed"
	CodeOverLimit       Code = "over-limit"
	CodeNormalizeFailed Code = "normalize-failed"
	CodeStoredSecret    Code = "stored-secret"
	CodeNotifyFailed    Code = "notify-failed"
	CodeWithheld        Code = "withheld"
	CodeWriteBack       Code = "write-back"
)

// Findings of the preview of a Terraform plan.
const (
	CodeDestroysProtected Code = "destroys-protected"
	CodeUnknownEntity     Code = "unknown-entity"
)

// FailOnCodes lists the codes that do not stop a plan, but that a request may ask to fail on.
var FailOnCodes = []Code{
	CodeStateInUse, CodePropertyHasValues, CodeNewCatalog, CodeNewEnvironment, CodeNonconforming,
	CodeRevertsAcceptedDrift, CodeRevertsAction, CodeDeletesDriftEvents, CodeDeletesSecretValues, CodeForwardReference,
	CodeDeletesNotifications, CodeNotifyCredentials,
	CodeNotEnforced, CodeNotRunnable, CodeUnknownActionState, CodeOrphaned, CodeMovedTrackedEntity, CodeTargeted,
	CodeTakesOver, CodeIgnoredFiles, CodeLocationCredentials, CodeVariable, CodeRuleFailed, CodeMoveChangesMeaning,
	CodeSchemaDependsOnEnv, CodeTotalsRow, CodeTextComparedAsNumber, CodeStoredOnly, CodeUnusedMove,
}
