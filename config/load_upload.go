package config

import (
	"bytes"
	"cmp"
	"context"
	"regexp"

	"terrantula/config/document"
	"terrantula/config/kinds"
)

var (
	startsAsJSON  = regexp.MustCompile(`^\s*[\[{][\s\[{]*"`)
	startsAsHCL   = regexp.MustCompile(`^(?:\s*(?:(?:#|//).*\n|/\*(?s:.*?)\*/))*\s*\w+(?:[ \t]+"[^"\n]*")*[ \t]+\{`)
	startsAsState = regexp.MustCompile(`^\s*\{\s*"(?:format_)?version"\s*:[^{\[]*"terraform_version"`)
	divider       = regexp.MustCompile(`(?m)^---\s`)
	description   = regexp.MustCompile(`^\s*"?description"?:`)
)

// ParseUpload reads YAML or JSON that is not on disk, in the way that Load reads a file that is named directly.
// The name is used in ranges. If its extension does not give the format, the format is guessed from the content.
// The returned Files shows findings in this text, and never opens a file.
func ParseUpload(ctx context.Context, name string, content []byte) (*kinds.Request, *Files) {
	var all contents
	text, err := decodeText(content)
	format := cmp.Or(formatOf(name), guessFormat(text))
	files := &Files{memoryOnly: true}
	switch {
	case len(content) > maxFileBytes:
		all.report(unreadable(name, errFileTooLarge))
	case err != nil:
		all.report(unreadable(name, err))
	case isHCLName(name) || startsAsHCL.Match(text):
		all.report(kinds.Errorf(kinds.CodeUnreadableFile, "HCL is not read here",
			`This looks like HCL, which may read the files around it. Use "terrantula apply" where those are, `+
				`or give YAML or JSON.`).At(kinds.Range{File: name}))
	case startsAsState.Match(text):
		all.report(kinds.Errorf(kinds.CodeNoBlueprint, "A Terraform state is not read here",
			`This is a state, not a blueprint. Give it to "terrantula import-terraform", `+
				`which leaves its sensitive values behind.`).At(kinds.Range{File: name}))
	default:
		all = declareDocuments(ctx, input{path: name, namedDirectly: true}, text, format)
		files.opened = map[string]sourceFile{name: &documentFile{path: name, source: text, format: format}}
	}
	request := all.request([]string{name})
	request.FilesNamed = true
	for i, finding := range request.Findings {
		// The usual detail mentions directories, which an upload does not have.
		if finding.Code == kinds.CodeNoBlueprint && finding.Range == nil {
			request.Findings[i].Detail = "Its lists are empty, so it declares nothing."
		}
	}
	return request, files
}

// guessFormat chooses between JSON and YAML. JSON documents that are separated by "---" are YAML.
func guessFormat(text []byte) document.Format {
	if startsAsJSON.Match(text) && !divider.Match(text) {
		return document.JSON
	}
	return document.YAML
}

// MayHoldSecret reports whether pasted text is unsafe to show in full: it is a Terraform state, has what looks
// like credentials or a notify, or gives more of a Secret than its name. The text need not parse.
func MayHoldSecret(text []byte) bool {
	if startsAsState.Match(text) || startsAsHCL.Match(text) && secretStart.Match(text) {
		return true
	}
	file := documentFile{source: text, format: guessFormat(text)}
	file.lineStarts = document.LineStarts(text, file.format)
	file.markSecrets()
	for number := 1; number < len(file.lineStarts); number++ {
		line := bytes.TrimRight(file.lineText(number), document.LineBreaks)
		isHarmless := len(bytes.Trim(line, " \t-{}[],")) == 0 || harmlessLine.Match(line) || description.Match(line)
		if credentials.Match(line) || file.secret[number] && !isHarmless {
			return true
		}
	}
	return false
}
