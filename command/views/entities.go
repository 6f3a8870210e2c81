package views

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/sheet"
	"terrantula/config/value"
	"terrantula/config/words"
)

// EntityList is the result of a query, with what is needed to label its columns.
type EntityList struct {
	*backend.QueryResult
	CountBy    string
	Properties []string // those that have a column each, if the result is whole entities
}

// JSON returns the entities, an object for each row, or the counts.
func (l EntityList) JSON() any {
	switch {
	case l.CountBy != "":
		return l.Counts
	case l.Columns == nil:
		return l.Entities
	}
	objects := make([]value.Value, len(l.Rows))
	for i, row := range l.Rows {
		members := make([]value.Member, len(row))
		for j, cell := range row {
			members[j] = value.Member{Key: l.Columns[j], Value: cell}
		}
		objects[i] = value.Object(members...)
	}
	return objects
}

// table returns the result as a header and rows.
func (l EntityList) table() (header []string, rows [][]value.Value) {
	switch {
	case l.CountBy != "":
		for _, count := range l.Counts {
			rows = append(rows, []value.Value{count.Value, value.Int(count.Count)})
		}
		return []string{l.CountBy, "count"}, rows
	case l.Columns != nil:
		return l.Columns, l.Rows
	}
	header = []string{"type", "name", "state", "cells", "labels", "metrics"}
	for _, name := range l.Properties {
		if slices.Contains(header[:6], name) {
			name = "properties." + name
		}
		header = append(header, name)
	}
	for _, e := range l.Entities {
		row := []value.Value{
			value.Text(e.EntityType), value.Text(e.Name), value.Text(e.State), value.Text(strings.Join(e.Cells, ", ")),
			unlessEmpty(e.Labels), unlessEmpty(e.Metrics),
		}
		for _, name := range l.Properties {
			row = append(row, e.Properties.Get(name))
		}
		rows = append(rows, row)
	}
	return header, rows
}

func unlessEmpty(object value.Value) value.Value {
	if object.Len() == 0 {
		return value.Value{}
	}
	return object
}

// cellText writes text as it is, null as nothing, and anything else as JSON.
func cellText(v value.Value) string {
	if v.Shape() < value.ListShape {
		return v.Scalar()
	}
	return v.String()
}

// EntityList writes the result of a query as a table. Only the columns that nobody asked for are clipped.
func (t *Text) EntityList(list EntityList) {
	header, rows := list.table()
	isWhole := list.Columns == nil && list.CountBy == ""
	titles := slices.Clone(header)
	for i := range titles {
		if isWhole {
			titles[i] = strings.ToUpper(titles[i])
		}
	}
	writeTable(t, rows, "No entities.", titles, func(row []value.Value) []string {
		cells := make([]string, len(row))
		for i, cell := range row {
			switch {
			case isWhole && cell.Shape() == value.ObjectShape:
				cells[i] = formatPairs(cell)
			case isWhole && i >= len(row)-len(list.Properties):
				cells[i] = words.Clip(cellText(cell), maxCell)
			case cell.IsNull() && list.CountBy != "":
				cells[i] = "(null)"
			default:
				cells[i] = cellText(cell)
			}
		}
		return cells
	})
}

// WriteCSV writes a header and the rows. Text that a spreadsheet would run as a formula gets a leading apostrophe.
func (l EntityList) WriteCSV(out io.Writer) error {
	header, rows := l.table()
	titles := make([]value.Value, len(header))
	for i, title := range header {
		titles[i] = value.Text(title)
	}
	writer := csv.NewWriter(out)
	for _, row := range slices.Insert(slices.Clip(rows), 0, titles) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cellText(cell)
			if cell.Shape() == value.TextShape && sheet.IsFormula(cells[i]) {
				cells[i] = "'" + cells[i]
			}
		}
		if err := writer.Write(cells); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

// maxEdgesShown is how many of an entity's relationships in one direction are listed with it.
const maxEdgesShown = 50

// Entity writes one entity in the manner of a blueprint, and then its relationships.
func (t *Text) Entity(e backend.Entity) {
	item := kinds.Entity{
		Type: e.EntityType, Name: e.Name, State: e.State, Properties: e.Properties,
		Labels: e.Labels, Cells: e.Cells, PreventDestroy: e.PreventDestroy,
	}
	wire := item.Wire().With("id", value.Text(e.ID)).With("metrics", e.Metrics)
	if !slices.Equal(e.MemberOf, e.Cells) {
		wire = wire.With("memberOf", value.TextList(e.MemberOf))
	}
	b := blockOf(e.Address(), wire, false)
	differ{Text: t, noMarks: true}.wholeValue(0, unchanged, b.header+" ", b.attributes, "")
	var outgoing, incoming []backend.Relationship
	for _, r := range e.Relationships {
		if r.FromID == e.ID {
			outgoing = append(outgoing, r)
		} else {
			incoming = append(incoming, r)
		}
	}
	if len(e.Relationships) > 0 {
		t.Linef("")
		t.Relationships(slices.Concat(
			outgoing[:min(len(outgoing), maxEdgesShown)], incoming[:min(len(incoming), maxEdgesShown)]))
	}
	if hidden := max(0, len(outgoing)-maxEdgesShown) + max(0, len(incoming)-maxEdgesShown); hidden > 0 {
		t.Linef(`... and %d more; "terrantula relationships list" with -from or -to shows all.`, hidden)
	}
}

// Impact writes the entities that reach one as a tree.
func (t *Text) Impact(root kinds.Address, impacted []backend.Impacted) {
	const maxIndent = 40
	t.Linef("%s", t.paint(bold, root.String()))
	for _, entry := range impacted {
		t.Linef("%s%s (%s)", strings.Repeat("  ", min(entry.Depth, maxIndent)), entry.Address, words.Visible(entry.Via.Type))
	}
	switch len(impacted) {
	case 0:
		t.Linef("\nNothing reaches it.")
	case 1:
		t.Linef("\n1 entity reaches it.")
	default:
		t.Linef("\n%d entities reach it.", len(impacted))
	}
}
