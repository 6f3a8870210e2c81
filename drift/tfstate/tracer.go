package tfstate

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"terrantula/config/value"
)

// Tracer works out what is sensitive in the instances of one document, whichever decoder they come from.
//
// A copy of a secret may come before the secret, and standard input cannot be read twice. So no value is known to be
// harmless until the document has ended. Add takes every instance as it is streamed, notes hashes of its secrets, and
// keeps only the parts that the caller needs. Each then gives those parts back, with their marks.
type Tracer struct {
	secrets     secretSet
	identifiers []digest // of what resources are called, which is not traced
	kept        []keptInstance

	// These are reused from one instance to the next.
	own    []digest
	buffer []byte
}

// keptInstance is the needed part of an instance.
type keptInstance struct {
	resource     *resource
	address      string
	key          value.Value
	dependencies []string
	format       format
	attributes   node
	marks        *Marks // by attribute, without copies
	own          []digest
}

// Add searches an instance for secrets. Unless needed is nil, Each will visit the instance with those attributes.
func (t *Tracer) Add(i *Instance, needed *Selection) {
	t.own = t.own[:0]
	marks := secretSearch{found: t.addSecret}.attributes(i)
	slices.Sort(t.own)
	t.addIdentifiers(i, marks)
	if needed == nil {
		return
	}
	if i.Type == randomID {
		needed = &Selection{all: true}
	}
	kept := keptInstance{
		resource: i.resource, address: i.Address, key: i.Key, dependencies: i.Dependencies, format: i.content.format,
		own: slices.Clone(slices.Compact(t.own)),
	}
	t.buffer = append(t.buffer[:0], '{')
	for _, f := range i.fields {
		if part := needed.child(f.name); part != nil && i.isExposed(f.name) {
			t.buffer = part.appendMember(t.buffer, f.name, f.value, i.topScope())
			if child := marks.Child(string(f.name)); child != nil {
				kept.marks = kept.marks.with(string(f.name), child)
			}
		}
	}
	t.buffer = append(t.buffer, '}')
	kept.attributes = bytes.Clone(t.buffer)
	if i.IsOutputs() {
		t.kept = slices.Insert(t.kept, 0, kept)
	} else {
		t.kept = append(t.kept, kept)
	}
}

func (t *Tracer) addSecret(secret []byte) {
	secret = comparableForm(secret)
	length := utf8.RuneCount(secret[:min(len(secret), minContainedCopy*utf8.UTFMax)])
	if length < minEqualCopy {
		return
	}
	d := digestOf(secret)
	t.own = append(t.own, d)
	if length >= minContainedCopy {
		t.secrets.add(secret, d)
	}
}

// addIdentifiers notes a resource's own id, ARN and name. A parameter or a secret often holds one, and tracing it
// would hide everything that refers to the resource. The id of a random value is that value, so it does not count.
func (t *Tracer) addIdentifiers(i *Instance, marks *Marks) {
	if i.IsOutputs() || strings.HasPrefix(i.Type, "random_") {
		return
	}
	for _, f := range i.fields {
		switch string(f.name) {
		case "id", "arn", "name":
			if marks.Child(string(f.name)) == nil {
				t.addIdentifier(f.value.text())
			}
		case "metadata":
			if strings.HasPrefix(i.Type, "kubernetes_") && marks.Child("metadata").Child("0").Child("name") == nil {
				for _, metadata := range f.value.elements() {
					t.addIdentifier(metadata.get("name").text())
				}
			}
		}
	}
}

func (t *Tracer) addIdentifier(text []byte) {
	for _, part := range append(accountParts(text), text) {
		if len(part) < minContainedCopy {
			continue
		}
		if d := digestOf(comparableForm(part)); !hasDigest(t.own, d) {
			t.identifiers = append(t.identifiers, d)
		}
	}
}

// accountParts returns the parts of an id that say where a resource is: its region, account, subscription or project.
// They are in nearly every id of a state.
func accountParts(id []byte) [][]byte {
	if bytes.HasPrefix(id, []byte("arn:")) {
		if parts := bytes.SplitN(id, []byte(":"), 6); len(parts) == 6 {
			return parts[3:5]
		}
	}
	for _, prefix := range []string{"/subscriptions/", "projects/"} {
		if rest, found := bytes.CutPrefix(id, []byte(prefix)); found {
			return [][]byte{before(rest, "/")}
		}
	}
	return nil
}

// Each visits the kept instances, once: the outputs first, and the others in order. The outputs stay valid after
// their visit. An error from visit is returned as is.
func (t *Tracer) Each(visit func(*Instance) error) error {
	slices.Sort(t.identifiers)
	t.secrets.finish(t.identifiers)
	all := t.kept
	t.kept, t.identifiers = nil, nil
	i := &Instance{}
	for at, kept := range all {
		all[at] = keptInstance{} // so that its memory is freed while the caller's grows
		res := kept.resource
		*i = Instance{
			Address: kept.address, Module: res.module, Type: res.typeName, Name: res.name, Key: kept.key,
			Dependencies: kept.dependencies, resource: res, fields: i.fields[:0],
			content: content{format: kept.format, attributes: kept.attributes},
			marks:   kept.marks, copies: copySearch{state: &t.secrets, own: kept.own},
		}
		if i.Type == randomID {
			i.markAllEncodings()
		}
		if err := visit(i); err != nil {
			return err
		}
		if i.IsOutputs() {
			i = &Instance{}
		}
	}
	return nil
}

// randomID is the type that has one random value in several encodings.
const randomID = "random_id"

// markAllEncodings marks all encodings of a random_id if one is sensitive, since each gives the others away.
func (i *Instance) markAllEncodings() {
	names := []string{"id", "b64", "b64_std", "b64_url", "dec", "hex"}
	if slices.ContainsFunc(names, func(name string) bool { return i.marksOf(name, i.field(name)) != nil }) {
		for _, name := range names {
			i.marks = i.marks.with(name, &Marks{Whole: true})
		}
	}
}
