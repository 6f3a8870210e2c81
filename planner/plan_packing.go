package planner

import (
	"bufio"
	"bytes"
	"compress/flate"
	"fmt"

	"terrantula/config/value"
)

// A plan shows every value that it writes. For an import of whole resources those take as much memory as the commit
// does, so they are set aside until that is over.

// PackedValues are the Before and After of a plan's changes, as compressed lines of JSON.
type PackedValues []byte

// PackValues takes the values out of the changes. The plan must not be used until UnpackValues has put them back.
func (p *Plan) PackValues() PackedValues {
	var packed bytes.Buffer
	compressor, _ := flate.NewWriter(&packed, flate.BestSpeed) // the level is valid
	var lines []byte
	for i := range p.Changes {
		change := &p.Changes[i]
		lines = append(change.Before.AppendJSON(lines[:0]), '\n')
		lines = append(change.After.AppendJSON(lines), '\n')
		_, _ = compressor.Write(lines) // writing to a buffer cannot fail
		change.Before, change.After = value.Value{}, value.Value{}
	}
	_ = compressor.Close()
	return packed.Bytes()
}

// UnpackValues is the inverse of PackValues. It does nothing for nil.
func (p *Plan) UnpackValues(packed PackedValues) error {
	if packed == nil {
		return nil
	}
	lines := bufio.NewReader(flate.NewReader(bytes.NewReader(packed)))
	for i := range p.Changes {
		for _, into := range []*value.Value{&p.Changes[i].Before, &p.Changes[i].After} {
			line, err := lines.ReadBytes('\n')
			if err == nil {
				*into, err = value.ParseStoredJSONInPlace(line)
			}
			if err != nil {
				return fmt.Errorf("cannot show the change of %s: %w", p.Changes[i].Address, err)
			}
		}
	}
	return nil
}
