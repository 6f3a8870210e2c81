package config

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// unifyHeredocs ends the lines of heredocs with LF, so that a checkout on Windows plans no change.
// Only a heredoc can hold a real line break, and it has no escapes, so a written "\r\n" stays.
func (f *hclFile) unifyHeredocs(body *hclsyntax.Body, parsed []byte) {
	if !bytes.Contains(parsed, []byte("\r\n")) || !bytes.Contains(parsed, []byte("<<")) {
		return
	}
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		text, ok := node.(*hclsyntax.LiteralValueExpr)
		if ok && text.Val.Type() == cty.String && text.Val.IsKnown() && bytes.Contains(text.SrcRange.SliceBytes(f.source), []byte("\r\n")) {
			text.Val = cty.StringVal(strings.ReplaceAll(text.Val.AsString(), "\r\n", "\n"))
		}
		return nil
	})
}

var paddedHeredoc = regexp.MustCompile(`<<-?[\w-]+[ \t]+$`)

// invisibleCause explains a syntax error that comes from how a line ends, or returns "".
func invisibleCause(line string) string {
	switch {
	case strings.Contains(line, "\r"):
		return "Lines end in a carriage return alone. Save the file with LF or CRLF line ends."
	case paddedHeredoc.MatchString(line):
		return "Nothing may follow the marker that opens a heredoc. Remove the spaces at the end of the line."
	}
	return ""
}
