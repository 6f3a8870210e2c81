package expr

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"terrantula/config/document"
	"terrantula/config/sheet"
	"terrantula/config/value"
)

// The decode functions use our own parsers, which enforce the limits on depth and numbers.

func jsonDecodeFunc() function.Function { return decoder(value.ParseJSON) }

func yamlDecodeFunc() function.Function { return decoder(document.DecodeYAML) }

func decoder(decode func(string) (value.Value, error)) function.Function {
	return define(parameters{text("str")}, nil, func(args []cty.Value) (cty.Value, error) {
		val, err := decode(args[0].AsString())
		if err != nil {
			return cty.NilVal, &DecodeError{args[0].AsString(), err}
		}
		return ToCty(val), nil
	})
}

// DecodeError is an error in decoding a document. It keeps the text, so that the caller can find which file it
// came from.
type DecodeError struct {
	Text string
	Err  error
}

// Error returns the message of the underlying error.
func (e *DecodeError) Error() string { return e.Err.Error() }

// Unwrap returns the underlying error.
func (e *DecodeError) Unwrap() error { return e.Err }

func (v *Evaluator) csvDecodeFunc() function.Function {
	return define(parameters{text("str")}, new(text("mark")), func(args []cty.Value) (_ cty.Value, err error) {
		if len(args) > 2 {
			return cty.NilVal, errors.New("it takes one or two arguments")
		}
		var notation value.Notation
		if len(args) == 2 {
			if notation, err = notationOf(args[1]); err != nil {
				return cty.NilVal, function.NewArgError(1, err)
			}
		}
		table, err := v.parseSheet(args[0].AsString(), notation)
		if err != nil {
			return cty.NilVal, &DecodeError{args[0].AsString(), err}
		}
		return listOfRows(table), nil
	})
}

// rowsPerBatch is how many rows are converted at a time. cty gives each new object its own type, which is as large
// as the row itself, but the elements of a list share one type. Putting each batch in a list frees the copies.
const rowsPerBatch = 1024

func listOfRows(table sheet.Table) cty.Value {
	cells := make(map[string]cty.Value, len(table.Columns))
	objectOf := func(row []string) cty.Value {
		for i, column := range table.Columns {
			cells[column] = cty.StringVal(row[i])
		}
		return cty.ObjectVal(cells)
	}
	if len(table.Rows) == 0 {
		return cty.ListValEmpty(objectOf(table.Columns).Type())
	}
	rows := make([]cty.Value, 0, len(table.Rows))
	for batch := range slices.Chunk(table.Rows, rowsPerBatch) {
		objects := make([]cty.Value, len(batch))
		for i, row := range batch {
			objects[i] = objectOf(row)
			batch[i] = nil
		}
		rows = append(rows, cty.ListVal(objects).AsValueSlice()...)
	}
	return cty.ListVal(rows)
}
