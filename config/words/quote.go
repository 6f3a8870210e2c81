package words

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Quote returns text as an HCL string literal, in the way that Terraform quotes the keys in its addresses.
// Unprintable characters are escaped.
func Quote(text string) string { return string(AppendQuote(make([]byte, 0, 64), text)) }

// AppendQuote appends Quote(text).
func AppendQuote(out []byte, text string) []byte {
	out = append(out, '"')
	for i, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', text[i])
		case (r == '$' || r == '%') && strings.HasPrefix(text[i+1:], "{"):
			out = append(out, text[i], text[i])
		case r >= ' ' && r <= '~':
			out = append(out, text[i])
		default:
			out = appendVisible(out, r)
		}
	}
	return append(out, '"')
}

// Visible returns text with everything unprintable escaped, so that it stays
// on one line and cannot send control sequences to a terminal.
func Visible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }) {
		return text
	}
	var out []byte
	for _, r := range text {
		out = appendVisible(out, r)
	}
	return string(out)
}

func appendVisible(out []byte, r rune) []byte {
	switch {
	case r == '\n':
		return append(out, `\n`...)
	case r == '\r':
		return append(out, `\r`...)
	case r == '\t':
		return append(out, `\t`...)
	case unicode.IsPrint(r):
		return utf8.AppendRune(out, r)
	case r > 0xFFFF:
		return fmt.Appendf(out, `\U%08x`, r)
	}
	return fmt.Appendf(out, `\u%04x`, r)
}

// IsIdentifier reports whether HCL takes text as a bare name.
func IsIdentifier(text string) bool {
	for i := range len(text) {
		switch c := text[i]; {
		case c >= utf8.RuneSelf:
			// Ask HCL's scanner only about non-ASCII text, because it is slow.
			return Visible(text) == text && hclsyntax.ValidIdentifier(text)
		case c == '_', 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
		case i > 0 && (c == '-' || '0' <= c && c <= '9'):
		default:
			return false
		}
	}
	return text != ""
}
