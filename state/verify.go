package state

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"terrantula/config/kinds"
)

// maxViolations is how many violations Verify describes. The rest are only counted.
const maxViolations = 20

// Verify checks a project's invariants, in any store: references resolve, states are valid, history has no gaps, and
// counts agree with the records. It returns the violations joined, together with any error that stopped it from
// reading.
//
// Properties that do not match their schema and limits that are exceeded are not violations, because a schema edit may
// cause both.
//
// A Reader lists records by environment, so Verify can check only the environments that it can discover: the stored
// ones, the default one, and those named by a definition, a revision or a secret value.
func Verify(r Reader) error {
	v := &verifier{
		reader:       r,
		environments: map[string]bool{kinds.Default: false},
		definitions:  map[scopedAddress]kinds.Definition{},
	}
	if err := v.verifyProject(); err != nil {
		return errors.Join(append(v.violations, err)...)
	}
	if v.omitted > 0 {
		v.violations = append(v.violations, fmt.Errorf("and %d more", v.omitted))
	}
	return errors.Join(v.violations...)
}

type verifier struct {
	reader       Reader
	environments map[string]bool // whether each is stored
	definitions  map[scopedAddress]kinds.Definition
	violations   []error
	omitted      int
}

type scopedAddress struct {
	env     string
	address kinds.Address
}

func (v *verifier) report(env, format string, arguments ...any) {
	switch {
	case len(v.violations) == maxViolations:
		v.omitted++
	case env == "":
		v.violations = append(v.violations, fmt.Errorf(format, arguments...))
	default:
		v.violations = append(v.violations, fmt.Errorf("in environment %q, %w", env, fmt.Errorf(format, arguments...)))
	}
}

// addEnvironment adds an environment to those that will be checked, and reports whether it is stored.
func (v *verifier) addEnvironment(env string) bool {
	stored := v.environments[env]
	if env != "" {
		v.environments[env] = stored
	}
	return stored
}

func (v *verifier) schema(kind kinds.Kind, name string) kinds.Definition {
	return v.definitions[scopedAddress{"", kinds.Named(kind, name)}]
}

func (v *verifier) verifyProject() error {
	environments, err := v.reader.Environments()
	if err != nil {
		return err
	}
	for _, environment := range environments {
		v.environments[environment.Name] = true
	}
	for _, verify := range []func() error{v.verifyDefinitions, v.verifyHistory, v.verifyTokens, v.verifySecretValues} {
		if err := verify(); err != nil {
			return err
		}
	}
	for _, env := range slices.Sorted(maps.Keys(v.environments)) {
		e := &environmentVerifier{verifier: v, env: env, entities: map[string]EntityKey{}}
		// Entities come first, because the later steps look them up.
		steps := []func() error{
			e.verifyEntities, e.verifyRelationships, e.verifyEvents, e.verifyLastSeen, e.verifySources, e.verifyRuns,
			e.verifyDeletedEntities,
		}
		for _, verify := range steps {
			if err := verify(); err != nil {
				return err
			}
		}
		if !v.environments[env] && e.records > 0 {
			v.report("", "environment %q does not exist, but has records (%d)", env, e.records)
		}
	}
	return nil
}

func (v *verifier) verifyDefinitions() error {
	all, err := v.reader.Definitions()
	if err != nil {
		return err
	}
	for _, stored := range all {
		inEnv := stored.Address.Kind == kinds.KindDriftSource
		if !inEnv && stored.Env != "" {
			v.report(stored.Env, "%s is schema, which belongs to no environment", stored.Address)
		} else if inEnv && !v.addEnvironment(stored.Env) {
			v.report("", "%s belongs to environment %q, which does not exist", stored.Address, stored.Env)
		}
		definition, err := kinds.LoadDefinition(stored.Spec)
		switch {
		case err != nil:
			v.report(stored.Env, "%s does not load: %w", stored.Address, err)
		case definition.Address() != stored.Address:
			v.report(stored.Env, "%s holds the definition of %s", stored.Address, definition.Address())
		default:
			v.definitions[scopedAddress{stored.Env, stored.Address}] = definition
		}
	}
	for _, stored := range all {
		definition := v.definitions[scopedAddress{stored.Env, stored.Address}]
		if definition == nil {
			continue
		}
		for _, reference := range definition.References() {
			if v.schema(reference.Target.Kind, reference.Target.Name) == nil {
				v.report(stored.Env, "%s refers to %s, which does not exist", stored.Address, reference.Target)
			}
		}
	}
	return nil
}

func (v *verifier) verifyHistory() error {
	project, err := v.reader.Project()
	if err != nil {
		return err
	}
	var newest, previous uint64
	if project != nil {
		newest = project.Revision
	}
	return each(v.reader.Revisions(0), func(revision *Revision) {
		if previous == 0 && revision.Number != newest {
			v.report("", "the project is at revision %d, but the newest is %d", newest, revision.Number)
		} else if previous != 0 && revision.Number != previous-1 {
			v.report("", "revision %d follows revision %d", previous, revision.Number)
		}
		previous = revision.Number
		v.addEnvironment(revision.Env)
		if err := each(v.reader.Edits(revision.Number), func(*Edit) {}); err != nil {
			v.report("", "%s", err)
		}
	})
}

// verifyTokens does not check a token's environment, because a token may be limited to one that no apply has created
// yet.
func (v *verifier) verifyTokens() error {
	tokens, err := v.reader.Tokens()
	if err != nil {
		return err
	}
	for _, token := range tokens {
		found, err := v.reader.TokenByHash(token.Hash)
		if err != nil {
			return err
		}
		if token.Hash == "" || found == nil || found.ID != token.ID {
			v.report("", "token %s is not found by its hash", token.ID)
		}
	}
	return nil
}

func (v *verifier) verifySecretValues() error {
	values, err := v.reader.SecretValues()
	for _, value := range values {
		if !v.addEnvironment(value.Env) {
			v.report("", "secret %q has a value in environment %q, which does not exist", value.Name, value.Env)
		}
		if v.schema(kinds.KindSecret, value.Name) == nil {
			v.report(value.Env, "there is a value of secret %q, which does not exist", value.Name)
		}
	}
	return err
}

func each[Record any](records iter.Seq2[*Record, error], visit func(*Record)) error {
	for record, err := range records {
		if err != nil {
			return err
		}
		visit(record)
	}
	return nil
}
