package sheet

import (
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"terrantula/config/words"
)

// Encoding returns the encoding that has a name, such as "windows-1252", in the WHATWG Encoding Standard.
func Encoding(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	if err != nil || named == encoding.Replacement {
		return nil, fmt.Errorf(`%q is not a known encoding; use a name such as "windows-1252" or "shift_jis"`,
			words.Clip(name, 60))
	}
	return named, nil
}
