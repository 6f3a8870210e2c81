package config

import (
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// blockType describes how one type of HCL block maps to an object of the wire form.
type blockType struct {
	labels []string // the wire field that each label fills
	fields []field
	open   bool // arguments that are not in fields are kept as given
}

// field is an argument or a nested block.
type field struct {
	name   string   // in HCL
	path   []string // in the wire form, from the block's object
	form   form
	target kinds.Kind // the kind that a reference points to
	inner  *blockType // the fields of a nested block, or of an object with fixed keys
}

// form is how a field is written.
type form uint8

const (
	plainValue      form = iota
	reference            // addresses or names: one, or a list
	relationshipEnd      // a reference that also gives the entity's type
	anyAddress           // a whole address, of any kind
	moveAddress          // the same, or that of a type's property or state
	typeName             // list(string)
	mappingSource        // an expression that is kept as text
	mappingSources
	normalizers    // likewise, but over "value"
	keyedObject    // an object with inner's keys
	keyedObjects   // a map from the user's own keys to such objects
	secretValue    // never evaluated
	readSeparately // read before the rest of its block
	singleBlock
	repeatedBlock
	sortedBlock // repeated, and sorted by label as in package kinds, so that paths match
)

func (f *field) isBlock() bool { return f.form >= singleBlock }

func (b *blockType) field(name string) *field {
	for i := range b.fields {
		if b.fields[i].name == name {
			return &b.fields[i]
		}
	}
	return nil
}

func (b *blockType) names() []string {
	var names []string
	for _, f := range b.fields {
		if f.form != secretValue {
			names = append(names, f.name)
		}
	}
	return names
}

// argument returns a field for an argument. Its HCL name is the last step of its wire path, in snake case.
func argument(path string, form form) field {
	steps := strings.Split(path, "/")
	return field{name: words.SnakeCase(steps[len(steps)-1]), path: steps, form: form}
}

func refersTo(target kinds.Kind, path string) field {
	f := argument(path, reference)
	f.target = target
	return f
}

func object(path string, form form, inner *blockType) field {
	f := argument(path, form)
	f.inner = inner
	return f
}

func block(name, path string, form form, inner *blockType) field {
	return field{name: name, path: strings.Split(path, "/"), form: form, inner: inner}
}

// define returns a block type. The labels and plain arguments are given as wire names separated by spaces.
func define(labels, plain string, others ...field) *blockType {
	b := &blockType{labels: strings.Fields(labels)}
	for path := range strings.FieldsSeq(plain) {
		b.fields = append(b.fields, argument(path, plainValue))
	}
	b.fields = append(b.fields, others...)
	return b
}

func open(b *blockType) *blockType {
	b.open = true
	return b
}

const (
	metaFields  = "displayName description labels preventDestroy "
	modelFields = "states additionalProperties "
)

var (
	variableBlock = define("name", "type default description")

	localsBlock = open(define("", ""))

	propertyBlock = define("name", "title description required default enum", argument("type", typeName))

	metricBlock = define("name", "unit source source/property source/filter/states",
		refersTo(kinds.KindRelationshipType, "source/filter/relationshipType"))

	ruleBlock = define("name", "severity", argument("condition", mappingSource), argument("message", mappingSource))

	retryObject = object("retry", keyedObject, open(define("", "maxAttempts backoff initialDelayMs")))

	triggerBlock = open(define("type", "url method headers payload auth repo forge apiUrl base branch title body files",
		retryObject))

	operationBlock = open(define("type", "name properties onTrigger onSuccess onFailure",
		refersTo(kinds.KindRelationshipType, "relationshipType"),
		refersTo(kinds.KindEntity, "to"),
		block("create_relationship", "createRelationship", singleBlock,
			open(define("", "properties onTrigger onSuccess",
				refersTo(kinds.KindRelationshipType, "relationshipType"),
				refersTo(kinds.KindEntity, "to"))))))

	mapBlock = define("resourceType", "ignore",
		refersTo(kinds.KindEntityType, "entityType"),
		argument("forEach", mappingSource),
		argument("where", mappingSource),
		argument("name", mappingSource),
		argument("properties", mappingSources),
		argument("normalize", normalizers),
		block("relationship", "relationships", repeatedBlock,
			define("relationshipType", "", argument("to", mappingSource))))
)

var topLevel = map[string]*blockType{
	"entity_type": define("name", metaFields+modelFields+"initialState syncTracked syncFreshness",
		refersTo(kinds.KindAction, "applier"),
		argument("bindings", readSeparately),
		block("property", "properties", sortedBlock, propertyBlock),
		block("metric", "metrics", repeatedBlock, metricBlock),
		block("constraint", "constraints", repeatedBlock, define("", "metric max")),
		block("rule", "rules", repeatedBlock, ruleBlock)),

	"secret": define("name", metaFields, argument("value", secretValue)),

	"cell": define("name", metaFields+"placementPolicy",
		refersTo(kinds.KindEntityType, "entityType"),
		refersTo(kinds.KindCell, "parentCells"),
		block("constraint", "constraints", repeatedBlock, define("", "metric aggregate max")),
		block("membership", "membership/derivedFrom", singleBlock, define("", "property equals"))),

	"relationship_type": define("name", metaFields+modelFields+"cardinality",
		refersTo(kinds.KindEntityType, "from"),
		refersTo(kinds.KindEntityType, "to"),
		block("property", "properties", sortedBlock, propertyBlock),
		block("constraint", "constraints", repeatedBlock, define("", "type property leq"))),

	"action": define("name", metaFields+"associatedWith/scope timeout completeWhen",
		refersTo(kinds.KindEntityType, "associatedWith/entityType"),
		argument("when", mappingSource),
		argument("bindings", readSeparately),
		refersTo(kinds.KindAction, "dependsOn"),
		object("envOverrides", keyedObjects, triggerBlock),
		block("parameter", "parameters", sortedBlock, propertyBlock),
		block("condition", "conditions", repeatedBlock, define("", "field operator value")),
		block("recommendation", "recommendations", repeatedBlock,
			open(define("name", "sortBy order where", refersTo(kinds.KindCell, "cell")))),
		block("operation", "operation", singleBlock, operationBlock),
		block("trigger", "trigger", singleBlock, triggerBlock)),

	"entity": define("entityType name", "properties state labels preventDestroy", argument("forEach", readSeparately),
		refersTo(kinds.KindCell, "cells")),

	"relationship": define("relationshipType", "properties state labels", argument("forEach", readSeparately),
		argument("from", relationshipEnd), argument("to", relationshipEnd)),

	"drift_source": define("name", metaFields+"state type optional scannedBy ignore",
		argument("bindings", readSeparately),
		block("map", "maps", repeatedBlock, mapBlock),
		block("notify", "notify", repeatedBlock, define("name", "url format on headers auth", retryObject))),

	"blueprint": define("name", "prune pruneLimit driftIntervalSeconds"),

	"removed": define("", "", argument("from", anyAddress)),

	"moved": define("", "", argument("from", moveAddress), argument("to", moveAddress)),

	"variable": variableBlock,

	"locals": localsBlock,
}

// isDefinition reports whether a type of block defines values for others to use, and declares nothing.
func isDefinition(blockType string) bool { return blockType == "variable" || blockType == "locals" }

var topLevelNames = slices.Sorted(maps.Keys(topLevel))

// dependentField maps a field to another field whose validation depends on it. If the first cannot be evaluated,
// errors about the second are suppressed.
var dependentField = map[string]string{"/states": "/initialState", "/envOverrides": "/trigger"}
