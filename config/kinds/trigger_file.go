package kinds

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

var errFileDoesNothing = errors.New(
	`a file needs "content", "delete = true", or a pointer in "set", "append" or "remove"`)

// CheckFileEntry checks that one of a pull request's files does exactly one thing, and that its pointers are pointers.
func CheckFileEntry(entry value.Value) error {
	set, added, removed := entry.Get("set"), entry.Get("append"), entry.Get("remove")
	isOther := func(v value.Value, shape value.Shape) bool { return !v.IsNull() && v.Shape() != shape }
	switch {
	case isOther(entry.Get("delete"), value.BoolShape):
		return errors.New(`"delete" must be true or false`)
	case isOther(set, value.ObjectShape), isOther(added, value.ObjectShape):
		return errors.New(`"set" and "append" must be objects whose keys are pointers`)
	case isOther(removed, value.ListShape):
		return errors.New(`"remove" must be a list of pointers`)
	}
	appendedTo := slices.DeleteFunc(added.Keys(), func(pointer string) bool { return pointer == "" }) // the whole file
	for _, pointer := range slices.Concat(set.Keys(), appendedTo, removed.Texts()) {
		if !strings.HasPrefix(pointer, "/") {
			return fmt.Errorf(`the pointer %s must start with "/"`, words.Quote(pointer))
		}
	}
	replaces, deletes := !entry.Get("content").IsNull(), entry.Get("delete").IsTrue()
	switch edits := set.Len()+added.Len()+removed.Len() > 0; {
	case !replaces && !deletes && !edits:
		return errFileDoesNothing
	case replaces && deletes, edits && (replaces || deletes):
		return errors.New(`a file is replaced ("content"), deleted, or edited ("set", "append", "remove"); keep one`)
	}
	return nil
}

func (f *fields) fileEntry() {
	err := CheckFileEntry(f.object)
	if errors.Is(err, errFileDoesNothing) {
		f.fail(Errorf(CodeMissingField, "Missing required field", "In a pull request, %s.", err))
	} else if err != nil {
		f.fail(Errorf(CodeInvalidField, "Invalid value", "In a pull request, %s.", err))
	}
}
