package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// maxTrials limits how often the blueprint is loaded to find out which edits of data files are safe.
const maxTrials = 64

var (
	errEditMisread = errors.New("the edited blueprint would not read back as intended")
	errUntried     = errors.New("too many of the other edits had side effects for this one to be tried")
)

// sideEffects is the error for an edited blueprint that loads, but differs by more than the edits. It says what is
// wrong for each entity's name, counting a relationship with its source.
type sideEffects map[string]string

func (s sideEffects) Error() string { return s[slices.Min(slices.Collect(maps.Keys(s)))] }

func (s sideEffects) add(item kinds.Address, format string, args ...any) {
	if s[item.Name] == "" {
		s[item.Name] = fmt.Sprintf(format, args...)
	}
}

// verifier checks edits by loading the blueprint with them.
type verifier struct {
	ctx     context.Context
	options Options
	request *kinds.Request

	literals []editedFile // the edited files of the blueprint itself
	safe     []dataEdit   // these have been verified together, and with the literals
	safeData []editedFile // the data files with the safe edits
	refused  kinds.Findings
	trials   int
}

// safeFiles returns the files to save, and a finding for each edit that is left out. The literals are written all or
// none.
func (v *verifier) safeFiles(edits []dataEdit) ([]editedFile, kinds.Findings) {
	if len(v.literals) > 0 {
		if err := v.verify(nil); err != nil {
			for _, file := range v.literals {
				v.refused = append(v.refused, file.notSaved(err)...)
			}
			v.literals = nil
		}
	}
	v.try(edits)
	return slices.Concat(v.literals, v.safeData), v.refused
}

// verify returns an error unless the blueprint, with the literals, the safe edits and some more, declares the
// request's items with exactly those edits. If it does, those edits are safe too.
func (v *verifier) verify(more []dataEdit) error {
	v.trials++
	edits := slices.Concat(v.safe, more)
	data, err := applyDataEdits(edits)
	if err != nil {
		return err
	}
	options := v.options
	options.unsaved, options.unsavedData = map[string][]byte{}, map[string][]byte{}
	targets := map[kinds.Address][]target{}
	for _, file := range slices.Concat(v.literals, data) {
		if file.isData {
			options.unsavedData[file.path] = file.after
		} else {
			options.unsaved[file.path] = file.after
		}
		for _, t := range file.targets {
			targets[t.Address] = append(targets[t.Address], t)
		}
	}
	edited := Load(v.ctx, options)
	switch {
	case v.ctx.Err() != nil:
		return context.Cause(v.ctx)
	case edited.Findings.Has(kinds.Error):
		return errors.New("the edited blueprint would not load")
	case !slices.Equal(removals(edited), removals(v.request)):
		return errEditMisread
	}
	if err := compareItems(v.request.Items, edited.Items, targets); err != nil {
		return err
	}
	v.safe, v.safeData = edits, data
	return nil
}

// removals lists the addresses in a request's deletions and moves.
func removals(request *kinds.Request) (addresses []kinds.MoveAddress) {
	for _, deletion := range request.Deletions {
		addresses = append(addresses, kinds.MoveAddress{Item: deletion.Address})
	}
	for _, move := range request.Moves {
		addresses = append(addresses, move.From, move.To)
	}
	return addresses
}

// compareItems pairs items by address, because their order may follow a value that was edited.
func compareItems(before, after []kinds.Declaration, targets map[kinds.Address][]target) error {
	hasNoItem := func(d kinds.Declaration) bool { return d.Item == nil }
	if slices.ContainsFunc(before, hasNoItem) || slices.ContainsFunc(after, hasNoItem) {
		return errEditMisread
	}
	unpaired := make(map[kinds.Address][]*kinds.Declaration, len(after))
	for i := range after {
		address := after[i].Address()
		unpaired[address] = append(unpaired[address], &after[i])
	}
	wrong := sideEffects{}
	for _, was := range before {
		address, own := was.Address(), targets[was.Address()]
		if i := slices.IndexFunc(own, func(t target) bool { return t.Path == "/to" }); i >= 0 {
			address.To = own[i].Value.Scalar()
		}
		if len(unpaired[address]) == 0 {
			wrong.add(address, "after the edit the blueprint would not declare %s", address)
			continue
		}
		now := unpaired[address][0]
		unpaired[address] = unpaired[address][1:]
		if now.Problems.Has(kinds.Error) {
			wrong.add(address, "after the edit %s would have an error", address)
		} else {
			wrong.compare(address, was.Item.Wire(), now.Item.Wire(), own)
		}
	}
	for _, now := range after {
		if len(unpaired[now.Address()]) > 0 {
			wrong.add(now.Address(), "the edit would also add %s", now.Address())
		}
	}
	if len(wrong) > 0 {
		return wrong
	}
	return nil
}

func (s sideEffects) compare(item kinds.Address, was, now value.Value, targets []target) {
	for _, t := range targets {
		if got := valueAt(now, t.steps()); !readsAs(t.valueType, got, t.Value) {
			s.add(item, "after the edit %s would come out as %s", words.Quote(t.Name()), value.Brief(got))
		}
		was, now = withMember(was, t.steps(), t.Value), withMember(now, t.steps(), t.Value)
	}
	if was.Equal(now) {
		return
	}
	name := differingKey(was, now)
	if was.Get(name).Shape() == value.ObjectShape {
		name = differingKey(was.Get(name), now.Get(name))
	}
	s.add(item, "the edit would also change %s of %s", words.Quote(name), item)
}

func differingKey(a, b value.Value) string {
	for _, key := range value.UnionKeys(a, b) {
		x, inA := a.Lookup(key)
		if y, inB := b.Lookup(key); inA != inB || !x.Equal(y) {
			return key
		}
	}
	return ""
}

// readsAs reports whether an apply would take a declared value, such as the text of a cell, for the wanted one.
func readsAs(ty value.Type, declared, wanted value.Value) bool {
	// A cell cannot be null, and a scan takes empty text for the same.
	if declared.Equal(wanted) || wanted.IsNull() && declared.Equal(value.Text("")) {
		return true
	}
	converted, failure := ty.Convert(declared, value.Declared)
	return failure == nil && ty.Same(converted, wanted)
}

// sift finds the safe ones among edits that have failed together, and refuses the others.
//
// Loading a large blueprint once for each edit would take too long, so they are tried in groups. A side effect usually
// comes with a whole column, as when a URL is built from it, so a group that fails is first divided by field. Within
// one field, an edit is refused if something is wrong with its own entity. If that explains nothing, as when two
// entities share a value, the group is halved. Edits of one place, such as a property and an edge that read the same
// cell, always stay together.
func (v *verifier) sift(edits []dataEdit, err error) {
	places := groupEdits(edits, dataEdit.place)
	fieldAt := map[string]string{}
	for _, group := range places {
		fieldAt[group[0].place()] = group[0].Address.Type + group[0].Path
	}
	if fields := groupEdits(edits, func(e dataEdit) string { return fieldAt[e.place()] }); len(fields) > 1 {
		v.try(fields...)
		return
	}
	wrong, _ := errors.AsType[sideEffects](err)
	var rest [][]dataEdit
	for _, group := range places {
		if i := slices.IndexFunc(group, func(e dataEdit) bool { return wrong[e.Address.Name] != "" }); i >= 0 {
			v.refuse(group, errors.New(wrong[group[i].Address.Name]))
		} else {
			rest = append(rest, group)
		}
	}
	switch {
	case len(rest) < len(places):
		v.try(slices.Concat(rest...))
	case len(places) == 1:
		v.refuse(edits, err)
	default:
		v.try(slices.Concat(places[:len(places)/2]...), slices.Concat(places[len(places)/2:]...))
	}
}

func (v *verifier) try(groups ...[]dataEdit) {
	for _, edits := range groups {
		switch {
		case len(edits) == 0:
		case v.trials >= maxTrials:
			v.refuse(edits, errUntried)
		default:
			if err := v.verify(edits); err != nil {
				v.sift(edits, err)
			}
		}
	}
}

func (v *verifier) refuse(edits []dataEdit, why error) {
	for _, e := range edits {
		v.refused = append(v.refused, e.refusal(why))
	}
}

func (e dataEdit) place() string {
	return e.changes[0].data.path + "\x00" + e.changes[0].pointer
}

// groupEdits divides edits by a key, keeping their order.
func groupEdits(edits []dataEdit, keyOf func(dataEdit) string) (groups [][]dataEdit) {
	indexes := map[string]int{}
	for _, e := range edits {
		key := keyOf(e)
		if _, seen := indexes[key]; !seen {
			indexes[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], e)
	}
	return groups
}
