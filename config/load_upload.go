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

// ParseUpload reads YAML or JSON that is not on disk, as Load reads a file that is named directly.
// The name stands for it in ranges; if its extension does not tell the format, the content does.
// The Files show findings in this text, and never open a file.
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
			`This looks like HCL, which may read the files around it. Use "terrantula apply" where those are, or give YAML or JSON.`).At(kinds.Range{File: name}))
	case startsAsState.Match(text):
		all.report(kinds.Errorf(kinds.CodeNoBlueprint, "A Terraform state is not read here",
			`This is a state, not a blueprint. Give it to "terrantula import-terraform", which leaves its sensitive values behind.`).At(kinds.Range{File: name}))
	default:
		all = declareDocuments(ctx, input{path: name, namedDirectly: true}, text, format)
		files.opened = map[string]sourceFile{name: &documentFile{path: name, source: text, format: format}}
	}
	request := all.request([]string{name})
	request.FilesNamed = true
	for i, finding := range request.Findings {
		if finding.Code == kinds.CodeNoBlueprint && finding.Range == nil { // it speaks of directories
			request.Findings[i].Detail = "Its lists are empty, so it declares nothing."
		}
	}
	return request, files
}

// guessFormat takes JSON documents that are divided by "---" for the YAML that they are.
func guessFormat(text []byte) document.Format {
	if startsAsJSON.Match(text) && !divider.Match(text) {
		return document.JSON
	}
	return document.YAML
}

// MayHoldSecret reports whether pasted text is unfit to be shown whole: it is a Terraform state,
// has what looks like credentials, or says more of a Secret than its name. It need not parse.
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
