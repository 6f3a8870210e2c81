package actions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/document"
	"terrantula/config/sheet"
	"terrantula/config/value"
	"terrantula/config/words"
)

// fileText renders the text of a file, and escapes values for the language that its name stands for.
func (s scope) fileText(template value.Value, name string) (string, error) {
	escape := AsIs
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		escape = inJSON
	case ".tfvars":
		escape = inVariables
	case ".tf", ".tofu", ".hcl": // outside quotes, text may be meant as a reference or a type
		escape = inHCLString
	case ".csv":
		escape = inCSV
	case ".yaml", ".yml":
		return s.yamlText(template)
	}
	return s.text(template, escape)
}

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	valueStart = regexp.MustCompile(`[:,\[{]\s*$`)
	valueEnd   = regexp.MustCompile(`^[ \t]*(?:$|[\r\n:,\]}#]|//)`)
)

// inJSON writes a placeholder that is a whole value or key as JSON, so that text gets its quotes.
func inJSON(v Insertion) (string, error) {
	structure := jsonString.ReplaceAllString(v.before, "s")
	if strings.Contains(structure, `"`) || !valueStart.MatchString(structure) || !valueEnd.MatchString(v.after) {
		return InJSONString(v)
	} else if v.isText {
		return value.Verbatim(v.text).String(), nil
	}
	return v.text, nil
}

// inVariables quotes text that is a whole value of a .tfvars file.
func inVariables(v Insertion) (string, error) {
	tokens, _ := hclsyntax.LexConfig([]byte(v.before), "", hcl.InitialPos)
	tokens = slices.DeleteFunc(tokens, func(token hclsyntax.Token) bool {
		return token.Type == hclsyntax.TokenEOF || token.Type == hclsyntax.TokenNewline
	})
	openers := []hclsyntax.TokenType{hclsyntax.TokenEqual, hclsyntax.TokenOBrack, hclsyntax.TokenComma}
	escaped, err := inHCLString(v)
	if v.isText && len(tokens) > 0 && slices.Contains(openers, tokens[len(tokens)-1].Type) &&
		valueEnd.MatchString(v.after) {
		return `"` + escaped + `"`, err
	}
	return escaped, err
}

func inHCLString(v Insertion) (string, error) {
	quoted := words.Quote(v.text)
	// A "{" at the start or a "$" or "%" at the end could combine with the adjacent text to open an HCL
	// template.
	inner := quoted[1 : len(quoted)-1]
	if rest, opens := strings.CutPrefix(inner, "{"); opens {
		inner = `\u007b` + rest
	}
	if last := len(inner) - 1; last >= 0 && (inner[last] == '$' || inner[last] == '%') {
		inner = fmt.Sprintf(`%s\u%04x`, inner[:last], inner[last])
	}
	return inner, nil
}

// inCSV keeps a value within its cell, and keeps text from starting a formula.
func inCSV(v Insertion) (string, error) {
	const cellEnds = ",;\t\r\n"
	isQuoted := strings.Count(v.before, `"`)%2 == 1
	before := v.before
	if isQuoted {
		before = strings.TrimSuffix(before, `"`)
	}
	before, after := strings.TrimRight(before, " "), strings.TrimLeft(v.after, " ")
	startsCell := before == "" || strings.ContainsAny(before[len(before)-1:], cellEnds)
	doubled := strings.ReplaceAll(v.text, `"`, `""`)
	switch {
	case startsCell && v.isText && sheet.IsFormula(v.text):
		return "", errors.New("would be run as a formula by a spreadsheet")
	case isQuoted || !strings.ContainsAny(v.text, cellEnds+`"`):
		return doubled, nil
	case startsCell && (after == "" || strings.ContainsAny(after[:1], cellEnds)):
		return `"` + doubled + `"`, nil
	}
	return "", errors.New("would change the cells around it; put its cell in double quotes")
}

// yamlText renders YAML, and quotes each scalar that holds inserted text and would not be read as text. Only a parser
// can tell such a scalar from a line of a block or a comment. So the texts are first inserted as unique words, and
// the result is parsed to see where those are.
func (s scope) yamlText(template value.Value) (string, error) {
	prefix := "x" + rand.Text()
	var pairs []string
	marked, err := s.text(template, func(v Insertion) (string, error) {
		escaped, err := inYAML(v)
		if err != nil || !v.isText {
			return escaped, err
		}
		word := fmt.Sprintf("%s%dx", prefix, len(pairs))
		pairs = append(pairs, word, escaped)
		return word, nil
	})
	if err != nil || pairs == nil {
		return marked, err
	}
	insert := strings.NewReplacer(pairs...)
	for _, scalar := range document.UnquotedScalars(marked) {
		if text := insert.Replace(scalar); text != scalar && !document.ReadsAsText(text) {
			marked = strings.Replace(marked, scalar, `"`+scalar+`"`, 1)
		}
	}
	return insert.Replace(marked), nil
}

// inYAML escapes within double quotes. Elsewhere YAML has no escapes, so a value must need none.
func inYAML(v Insertion) (string, error) {
	line := v.before[strings.LastIndex(v.before, "\n")+1:]
	if strings.Count(line, `"`)%2 == 1 {
		return InJSONString(v)
	}
	spaced := v.text + " "
	opensSyntax := func(opening string) bool { return strings.HasPrefix(spaced, opening) }
	if strings.ContainsAny(v.text, "#{}[],&*!|>'\"%`") ||
		strings.ContainsFunc(v.text, func(r rune) bool { return !unicode.IsPrint(r) }) ||
		strings.Contains(spaced, ": ") || strings.TrimSpace(v.text) != v.text ||
		slices.ContainsFunc([]string{"- ", "? ", "@", "---", "..."}, opensSyntax) {
		return "", errors.New("would change the YAML around it; put the placeholder in double quotes")
	}
	return v.text, nil
}
