// Package config reads blueprint files into a kinds.Request.
//
// Every syntax is translated to the wire form, which is the JSON form of an item, and kinds.Declare validates the
// result. The table in hcl_grammar.go says how HCL blocks translate. No syntax tree is kept: an item remembers
// where its block starts, and Files finds the exact position of a finding when there is one to show.
//
// The prefix of a file's name says which part it belongs to: load (finding and reading inputs), hcl and document
// (the two kinds of syntax), scope (variables, locals and data files), findings (positions and source lines),
// writeback (editing values in place) and export.
package config

import (
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
)

// Options says what to load.
type Options struct {
	Paths []string // files or directories; none means "."
	Env   string   // the value of terrantula.env
	Vars  []VarArg // in the order given; a later value wins
	// Getenv looks up TERRANTULA_VAR_name, which Vars overrides. It may be nil.
	Getenv func(string) string
	// OnCount is told about how many items there will be, before most of them are evaluated, and again when more is
	// known. It may be nil.
	OnCount func(items int)

	unsaved     map[string][]byte // by path, the text to read in place of a blueprint file
	unsavedData map[string][]byte // the same for data files, by the absolute path with links resolved
}

func (o Options) announce(items int) {
	if o.OnCount != nil {
		o.OnCount(min(items, kinds.MaxItems))
	}
}

// VarArg sets variables: those in File if it is set, or else the one called Name.
type VarArg struct {
	File        string
	Name, Value string
}

// Load reads a blueprint. The request is never nil: errors are in its Findings
// and in its items' Problems. A file that does not parse contributes no items.
func Load(ctx context.Context, options Options) *kinds.Request {
	inputs, findings := findInputs(options.Paths)
	files := make([]blueprintFile, len(inputs))
	lists.InParallel(ctx, len(inputs), func(i int) {
		in, format := inputs[i], formatOf(inputs[i].path)
		switch text, isUnsaved := options.unsaved[in.path]; {
		case isUnsaved && format == "":
			files[i] = outlineHCL(in, text, chunkBytes)
		case isUnsaved:
			files[i] = new(declareDocuments(ctx, in, text, format))
		case format == "":
			files[i] = openHCL(in)
		default:
			files[i] = new(readDocuments(ctx, in))
		}
	})
	request := load(ctx, files, options, findings)
	request.FilesNamed = slices.ContainsFunc(inputs, func(in input) bool { return in.namedDirectly })
	return request
}

// blueprintFile is an HCL file, or the contents of a YAML or JSON file, which need no evaluating.
type blueprintFile interface{ addTo(all *contents) }

// load evaluates the files and builds the request. All files must have been opened first, because any block may
// use the variables and locals of any file.
func load(ctx context.Context, files []blueprintFile, options Options, findings kinds.Findings) *kinds.Request {
	all := contents{findings: findings}
	if ctx.Err() == nil {
		all.translate(ctx, files, options)
	}
	if all.count() <= kinds.MaxItems {
		options.announce(all.count())
		all.expand(ctx)
	}
	if ctx.Err() != nil {
		return &kinds.Request{Findings: kinds.Findings{kinds.Errorf(kinds.CodeUnreadableFile, "Reading was interrupted",
			"The blueprint was not read to its end: %v.", context.Cause(ctx))}}
	}
	return all.request(options.Paths)
}

// translate adds what the files declare, but leaves the blocks with for_each unexpanded.
func (c *contents) translate(ctx context.Context, files []blueprintFile, options Options) {
	var hclFiles []*hclFile
	var chunks []*chunk
	blocks := 0
	for _, file := range files {
		if file, ok := file.(*hclFile); ok {
			hclFiles = append(hclFiles, file)
			chunks = append(chunks, file.chunks...)
			blocks += len(file.Statements)
		}
	}
	options.announce(blocks)
	shared, findings := newScope(ctx, hclFiles, options)
	c.report(findings...)
	lists.InParallel(ctx, len(chunks), func(i int) { chunks[i].translate(ctx, shared) })
	c.items = make([]kinds.Declaration, 0, blocks)
	for _, file := range files {
		file.addTo(c)
	}
}

// contents is what some blocks declare, in file order.
type contents struct {
	items         []kinds.Declaration
	forEachBlocks []*forEachBlock // blocks with for_each, until they are expanded
	expanded      bool            // there were for_each blocks, though they may have made no items
	deletions     []kinds.Deletion
	moves         []kinds.Move
	blueprints    []kinds.Declaration // each holds a *kinds.Blueprint
	ignoredFiles  []string            // files with no blueprint content
	findings      kinds.Findings
}

func (c *contents) addTo(all *contents) { all.add(c) }

func (c *contents) add(more *contents) {
	for _, r := range more.forEachBlocks {
		r.position += len(c.items)
	}
	c.forEachBlocks = append(c.forEachBlocks, more.forEachBlocks...)
	c.items = append(c.items, more.items...)
	c.deletions = append(c.deletions, more.deletions...)
	c.moves = append(c.moves, more.moves...)
	c.ignoredFiles = append(c.ignoredFiles, more.ignoredFiles...)
	c.blueprints = append(c.blueprints, more.blueprints...)
	c.report(more.findings...)
}

func (c *contents) report(findings ...kinds.Finding) { c.findings = append(c.findings, findings...) }

func (c *contents) request(paths []string) *kinds.Request {
	for _, extra := range c.blueprints[min(1, len(c.blueprints)):] {
		c.report(kinds.Errorf(kinds.CodeDuplicate, "Duplicate blueprint block",
			"There is already one on %s. Files that are applied together have one owner: remove one of the blocks.",
			c.blueprints[0].Range).At(extra.Range))
	}
	if count := c.count(); count > kinds.MaxItems {
		c.report(kinds.Errorf(kinds.CodeLimit, "Too many items",
			"The limit for one apply is 1,000,000 items, and there are %d. Split the blueprint.", count))
		c.items = nil
	}
	if len(c.items)+len(c.deletions)+len(c.moves)+len(c.blueprints) == 0 && !c.expanded &&
		!c.findings.Has(kinds.Error) {
		c.report(noBlueprint(paths))
	}
	request := &kinds.Request{
		Items:        c.items,
		Deletions:    c.deletions,
		Moves:        c.moves,
		IgnoredFiles: c.ignoredFiles,
		Findings:     c.findings,
	}
	if len(c.blueprints) > 0 {
		request.Blueprint = c.blueprints[0].Item.(*kinds.Blueprint)
	}
	return request
}
