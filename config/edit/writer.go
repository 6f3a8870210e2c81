package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// writer collects the splices that make a text read as its draft does. What is new is laid out like its neighbours.
type writer struct {
	source  []byte
	unit    string // one level of indentation, or "" if the text has none
	splices []Splice
}

func (w *writer) writeFile(root *draft) error {
	l, to := root.origin, root.result()
	isEmptyYAML := root.was.IsNull() && !l.Plain && l.form != shared
	if !isEmptyYAML {
		return w.write(root)
	}
	lines := strings.ReplaceAll(printEntry(l.Syntax, "-", to, w.unit)[len("- "):], "\n  ", "\n")
	w.add(Splice{len(w.source), len(w.source), indentLines(lines, "", lineBreakOf(w.source))})
	return nil
}

func (w *writer) add(splices ...Splice) { w.splices = append(w.splices, splices...) }

// write handles a draft that has an origin.
func (w *writer) write(d *draft) error {
	l, to := d.origin, d.result()
	switch {
	case to.Equal(d.was):
		return nil
	case l.form == shared:
		return byHand(l)
	case !d.isSplit || l.Shape != to.Shape():
		splices, ok := l.Change(w.source, d.was, to)
		if !ok {
			return byHand(l)
		}
		w.add(splices...)
		return nil
	case l.form == indented:
		return w.writeIndented(d)
	}
	return w.writeBracketed(d)
}

// compare returns the draft of each child in the file, which is nil if it is removed, and the children that are new.
func (d *draft) compare() (kept, added []*draft) {
	byOrigin := make(map[*Literal]*draft, len(d.children))
	for _, child := range d.children {
		switch {
		case child.isRemoved:
		case child.origin == nil:
			added = append(added, child)
		default:
			byOrigin[child.origin] = child
		}
	}
	for _, child := range d.origin.Children {
		kept = append(kept, byOrigin[child])
	}
	return kept, added
}

func (w *writer) writeBracketed(d *draft) error {
	l := d.origin
	kept, added := d.compare()
	removed := make([]bool, len(kept))
	for i, child := range kept {
		removed[i] = child == nil
		if removed[i] {
			continue
		}
		if err := w.write(child); err != nil {
			return err
		}
	}
	if len(added) == 0 && !slices.Contains(removed, true) {
		return nil
	}
	if slices.ContainsFunc(l.Children, func(child *Literal) bool { return child.End == child.Start }) {
		return byHand(l)
	}
	printed, err := w.printChildren(l, added)
	if err != nil {
		return err
	}
	if slices.Contains(removed, false) {
		w.add(l.resize(w.source, removed, printed)...)
		return nil
	}
	if l.End > l.Start || l.form == wholeFile {
		if splices, ok := l.refill(w.source, printed); ok {
			w.add(splices...)
			return nil
		}
	}
	if !l.Plain {
		return byHand(l)
	}
	text := l.Syntax.PrintValue(d.result())
	if indent, lineEnd := l.ownLines(w.source); lineEnd > 0 && len(l.Children) == 0 {
		lines := l.Syntax.printLines(d.result(), cmp.Or(w.unit, "  "))
		text = strings.TrimSpace(indentLines(lines, indent, lineBreakOf(w.source)))
	}
	w.add(Splice{l.Start, l.End, text})
	return nil
}

// printChildren prints new children of a collection in brackets. Each takes one line if the last collection among
// its neighbours does.
func (w *writer) printChildren(l *Literal, added []*draft) (printed []string, err error) {
	spread := true
	for i, child := range slices.Backward(l.Children) {
		if _, lineEnd := child.ownLines(w.source); lineEnd == 0 && i == len(l.Children)-1 {
			spread = false
			break
		} else if len(child.Children) > 0 {
			spread = bytes.ContainsRune(w.source[child.Start:child.End], '\n')
			break
		}
	}
	for _, child := range added {
		if l.form == wholeFile && !words.IsIdentifier(child.key) {
			return nil, fmt.Errorf("%s cannot be the name of a variable", words.Quote(child.key))
		}
		text := l.Syntax.PrintValue(child.result())
		if spread {
			text = l.Syntax.printLines(child.result(), cmp.Or(w.unit, "  "))
		}
		if l.Shape == value.ObjectShape {
			text = l.Syntax.printKey(child.key) + text
		}
		printed = append(printed, text)
	}
	return printed, nil
}

func (w *writer) writeIndented(d *draft) error {
	l := d.origin
	kept, added := d.compare()
	entries, column, end := l.entries(w.source)
	for i, child := range kept {
		var err error
		switch {
		case child != nil:
			err = w.writeEntry(child, entries[i], column)
		case entries[i].end == 0:
			err = byHand(l.Children[i])
		case i+1 < len(kept) && kept[i+1] != nil:
			w.add(entries[i].remove(w.source, entries[i+1]))
		default:
			w.add(entries[i].remove(w.source, entry{}))
		}
		if err != nil {
			return err
		}
	}
	last := l.Children[len(l.Children)-1]
	var printed []string
	for _, child := range added {
		head := "-"
		if l.Shape == value.ObjectShape {
			head = strings.TrimSpace(l.Syntax.printKey(child.key))
		}
		if last.Plain && len(last.Children) > 0 {
			printed = append(printed, head+" "+l.Syntax.PrintValue(child.result()))
		} else {
			printed = append(printed, printEntry(l.Syntax, head, child.result(), w.unit))
		}
	}
	if to := d.result(); to.Len() == 0 { // only a whole file; writeEntry empties any other collection
		printed = []string{l.Syntax.PrintValue(to)}
	}
	lines := joinLines(printed, false, false)
	w.add(Splice{end, end, indentLines(lines, strings.Repeat(" ", column), lineBreakOf(w.source[l.Start:]))})
	return nil
}

// writeEntry handles a child of a YAML collection without brackets. Where the value alone cannot be changed, as
// when it is empty or has several lines, the entry is written anew.
func (w *writer) writeEntry(d *draft, at entry, column int) error {
	l, to := d.origin, d.result()
	isFilled := l.Plain && l.Shape >= value.ListShape && len(l.Children) == 0 && to.Len() > 0
	staysCollection := d.isSplit && l.Shape == to.Shape() && to.Len() > 0
	if to.Equal(d.was) || at.end == 0 || l.form == shared || !isFilled && (l.Plain || staysCollection) {
		return w.write(d)
	}
	if isFilled && w.source[l.End] != '\n' && w.source[l.End] != '\r' { // a comment follows
		return w.write(d)
	}
	splice, ok := at.replace(w.source, column, l.Syntax, to)
	if !ok || w.source[l.Start] == '!' {
		return byHand(l)
	}
	w.add(splice)
	return nil
}
