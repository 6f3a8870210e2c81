package source

import (
	"path"
	"path/filepath"
	"strings"
)

// pattern is a path or an object's key that may contain wildcards. Files and buckets list their
// candidates in their own ways, but matches decides for both.
//
// A * stands for any part of one step, and never for a slash. No other character is special.
type pattern string

func (p pattern) hasWildcard() bool { return strings.Contains(string(p), "*") }

// prefix returns the text before the first wildcard, which every match starts with. It also reports
// whether a match can have a slash after that prefix.
func (p pattern) prefix() (prefix string, deeper bool) {
	prefix, rest, _ := strings.Cut(string(p), "*")
	return prefix, strings.Contains(rest, "/")
}

// matches reports whether a slash-separated name matches. As in a shell, a wildcard skips names that
// start with a dot. That leaves out lock files and the backend settings in .terraform.
func (p pattern) matches(name string) bool {
	matched, _ := path.Match(p.glob(), name) // an escaped pattern is never malformed
	return matched && hiddenSteps(name) <= hiddenSteps(string(p))
}

func hiddenSteps(name string) int { return strings.Count("/"+name, "/.") }

// Brackets are used to escape, because filepath.Glob takes a backslash for a separator on Windows.
var escapeAllButStar = strings.NewReplacer(`\`, `[\\]`, "[", "[[]", "?", "[?]")

// glob returns the pattern in the syntax of path.Match and filepath.Glob.
func (p pattern) glob() string { return escapeAllButStar.Replace(string(p)) }

// cleaned returns a pattern for files in the form that cleanPath gives to the paths that it must match.
func (p pattern) cleaned() pattern { return pattern(cleanPath(string(p))) }

func cleanPath(name string) string { return filepath.ToSlash(filepath.Clean(name)) }
