package config

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// normalizeHeredocs converts CRLF to LF inside heredocs, so that a checkout on Windows plans no change. An escaped
// "\r\n" in a quoted string is unaffected: only a heredoc can hold a real line break, and heredocs have no
// escapes.
func (f *hclFile) normalizeHeredocs(body *hclsyntax.Body, parsed []byte) {
	if !bytes.Contains(parsed, []byte("\r\n")) || !bytes.Contains(parsed, []byte("<<")) {
		return
	}
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		text, ok := node.(*hclsyntax.LiteralValueExpr)
		if ok && text.Val.Type() == cty.String && text.Val.IsKnown() &&
			bytes.Contains(text.SrcRange.SliceBytes(f.source), []byte("\r\n")) {
			text.Val = cty.StringVal(strings.ReplaceAll(text.Val.AsString(), "\r\n", "\n"))
		}
		return nil
	})
}

// loneCarriageReturn returns the first line that has a carriage return without a line feed, or 0. HCL does not
// always reject one: a comment would continue past it, and hide the lines that follow.
func loneCarriageReturn(source []byte) (line int) {
	for rest := source; ; {
		var found bool
		_, rest, found = bytes.Cut(rest, []byte("\r"))
		if !found {
			return 0
		}
		if !bytes.HasPrefix(rest, []byte("\n")) {
			return 1 + bytes.Count(source[:len(source)-len(rest)], []byte("\n"))
		}
	}
}

var paddedHeredoc = regexp.MustCompile(`<<-?[\w-]+[ \t]+$`)

// whitespaceCause explains a syntax error that comes from white space on its line, or returns "".
func whitespaceCause(summary, line string) string {
	switch {
	case summary == "Invalid character" && strings.Contains(line, "\u00a0"):
		return "This line has a no-break space, which HCL does not treat as a space. Use plain spaces."
	case paddedHeredoc.MatchString(line):
		return "Nothing may follow the marker that opens a heredoc. Remove the spaces at the end of the line."
	}
	return ""
}
