package config

import (
	"context"
	"regexp"

	"terrantula/config/document"
	"terrantula/config/kinds"
)

var (
	startsAsJSON = regexp.MustCompile(`^\s*[\[{][\s\[{]*"`)
	startsAsHCL  = regexp.MustCompile(`^(?:\s*(?:#|//).*\n)*\s*\w+(?:[ \t]+"[^"\n]*")*[ \t]+\{`)
)

// ParseUpload reads YAML or JSON that is not on disk, as Load reads a file that is named directly.
// The name stands for it in ranges; if its extension does not tell the format, the content does.
// The Files show findings in this text, and never open a file.
func ParseUpload(ctx context.Context, name string, content []byte) (*kinds.Request, *Files) {
	var all contents
	text, err := decodeText(content)
	format := formatOf(name)
	if format == "" {
		if format = document.YAML; startsAsJSON.Match(text) {
			format = document.JSON
		}
	}
	files := &Files{offDisk: true}
	switch {
	case len(content) > maxFileBytes:
		all.report(unreadable(name, errFileTooLarge))
	case err != nil:
		all.report(unreadable(name, err))
	case isHCLName(name) || startsAsHCL.Match(text):
		all.report(kinds.Errorf(kinds.CodeUnreadableFile, "HCL is not read here",
			`This looks like HCL, which may read the files around it. Use "terrantula apply" where those are, or give YAML or JSON.`).At(kinds.Range{File: name}))
	default:
		all = declareDocuments(ctx, input{path: name, named: true}, text, format)
		files.opened = map[string]shownFile{name: &documentFile{path: name, source: text, format: format}}
	}
	request := all.request([]string{name})
	request.Excerpt = true
	return request, files
}
