package source

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
)

// ErrNoMatch is wrapped by the error for a pattern that was listed and matches nothing.
var ErrNoMatch = errors.New("nothing matches the pattern")

// noMatchError is ErrNoMatch in the words that suit one kind of location.
type noMatchError string

func (e noMatchError) Error() string { return string(e) }
func (noMatchError) Unwrap() error   { return ErrNoMatch }

// anyDepth is the step of a pattern that stands for any number of directories, none included.
const anyDepth = "**"

// pattern is a path or an object's key that may contain wildcards. Files and buckets list their
// candidates in their own ways, but the same matcher decides for both.
//
// A * stands for any part of one step, and never for a slash. A whole step of ** stands for any
// number of directories. No other character is special.
type pattern string

func (p pattern) hasWildcard() bool { return strings.Contains(string(p), "*") }

// prefix returns the text before the first wildcard, which every match starts with. It also reports
// whether a match can have a slash after that prefix.
func (p pattern) prefix() (prefix string, deeper bool) {
	prefix, rest, _ := strings.Cut(string(p), "*")
	return prefix, strings.Contains(rest, "/") || strings.HasPrefix(rest, "*")
}

// matcher returns a function that matches a slash-separated name, and gives what each wildcard matched.
// As in a shell, a wildcard skips names that start with a dot. That leaves out lock files, the backend
// settings in .terraform and the copies in .terragrunt-cache.
func (p pattern) matcher() func(name string) (wildcards []string, matches bool) {
	steps := strings.Split(strings.ToValidUTF8(string(p), "\uFFFD"), "/")
	expression := ""
	for i, step := range steps {
		isLast := i == len(steps)-1
		switch {
		case step == anyDepth && isLast:
			expression += `(.+)`
		case step == anyDepth:
			expression += `(?:(.+?)/)??`
		default:
			expression += strings.ReplaceAll(regexp.QuoteMeta(step), `\*`, `([^/]*)`)
			if !isLast {
				expression += "/"
			}
		}
	}
	compiled, err := regexp.Compile(`(?s)^` + expression + `$`)
	return func(name string) ([]string, bool) {
		if err != nil { // only a pattern far longer than any path is too large to compile
			return nil, false
		}
		groups := compiled.FindStringSubmatch(name)
		if groups == nil || hiddenSteps(name) > hiddenSteps(string(p)) {
			return nil, false
		}
		return groups[1:], true
	}
}

func hiddenSteps(name string) int { return strings.Count("/"+name, "/.") }

// Clean returns a location in the form in which a pattern lists it, so that two spellings of a path are equal.
func Clean(location string) string {
	if prefix := typeOf(location); prefix != "" {
		return prefix + location[len(prefix):]
	}
	return filepath.ToSlash(filepath.Clean(location))
}

// IsPattern reports whether a location has a wildcard, and is of a kind that can be listed.
func IsPattern(location string) bool {
	return locationTypes[typeOf(location)].takesPatterns && pattern(location).hasWildcard()
}

// Match reports whether a location, which may be a pattern, names the state at another. It also returns what each
// wildcard matched. Both are without credentials.
func Match(location, stateLocation string) (wildcards []string, matches bool) {
	if typeOf(location) != typeOf(stateLocation) {
		return nil, false
	}
	location, stateLocation = Clean(location), Clean(stateLocation)
	if !IsPattern(location) {
		return nil, location == stateLocation
	}
	if filepath.IsAbs(location) != filepath.IsAbs(stateLocation) {
		return nil, false
	}
	return pattern(location).matcher()(stateLocation)
}
