package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"terrantula/command/backend/browse"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift"
)

// functions returns the functions that templates can call. None returns template.HTML, so all their output is
// escaped.
func functions() template.FuncMap {
	return template.FuncMap{
		"asset":        func(name string) string { return Root + "assets/" + assetVersion() + "/" + name },
		"text":         words.Visible,
		"clip":         func(limit int, text string) string { return words.Clip(words.Visible(text), limit) },
		"shorten":      shorten,
		"nameParts":    splitName,
		"number":       number,
		"count":        count,
		"plain":        plain,
		"isShort":      isShort,
		"pairs":        pairs,
		"reading":      readingOf,
		"percent":      percent,
		"finding":      func(f kinds.Finding) shownFinding { return shownFinding{Finding: f} },
		"level":        level,
		"value":        func(v value.Value) diff { return diff{Lines: views.ValueLines(v)} },
		"indent":       func(depth int) int { return min(depth, 8) },
		"stamp":        func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
		"moment":       func(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") },
		"add":          func(a, b int) int { return a + b },
		"shortValues":  shortValues,
		"closedByScan": func() string { return drift.ClosedByScan },
		"lines":        func(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") },
		"join":         strings.Join,
		"snoozes":      func() []snoozeChoice { return snoozeChoices },
		"list":         func(items ...string) []string { return items },
	}
}

// number groups the digits by thousands.
func number(n int) string { return grouped(strconv.Itoa(n)) }

func grouped(digits string) string {
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// count returns "1 entity" or "2,000 entities".
func count(n int, noun string) string {
	_, counted, _ := strings.Cut(words.Count(n, noun), " ")
	return number(n) + " " + counted
}

// shorten cuts the middle out of a long text. Names and ids that are alike tend to differ at one end or the other.
func shorten(limit int, text string) string {
	runes := []rune(words.Visible(text))
	if len(runes) <= limit {
		return string(runes)
	}
	head := (limit - 1) / 3
	return string(runes[:head]) + "…" + string(runes[len(runes)-(limit-1-head):])
}

// nameParts is an entity's whole name. If that is a Terraform address, Modules are the calls that it starts with.
type nameParts struct {
	Modules []moduleCall
	Rest    string
}

// moduleCall is "module.NAME", and the key in brackets that tells its instances apart, if it has one.
type moduleCall struct{ Name, Key string }

var firstModuleCall = regexp.MustCompile(`^(module\.[^.[]+)(\[(?:"[^"]*"|\d+)\])?\.`)

func splitName(name string) nameParts {
	parts := nameParts{Rest: words.Visible(name)}
	for {
		match := firstModuleCall.FindStringSubmatch(parts.Rest)
		if match == nil {
			return parts
		}
		parts.Modules, parts.Rest = append(parts.Modules, moduleCall{match[1], match[2]}), parts.Rest[len(match[0]):]
	}
}

// reading is a gauge's value and its limit, as text.
type reading struct{ Used, Max string }

// readingOf rounds to two decimal places, or to as many more as it takes to tell the value from its limit, and both
// from zero.
func readingOf(g browse.Gauge) reading {
	for places := 2; ; places++ {
		r := reading{formatMetric(g.Used, places), formatMetric(g.Max, places)}
		looksZero := func(v value.Value, text string) bool {
			return strings.Trim(text, "-0") == "" && v.Rat().Sign() != 0
		}
		looksFull := r.Used == r.Max && value.Compare(g.Used, g.Max) != 0
		if !looksFull && !looksZero(g.Used, r.Used) && !looksZero(g.Max, r.Max) {
			return r
		}
	}
}

func formatMetric(v value.Value, places int) string {
	if v.IsNull() {
		return "?"
	}
	whole, fraction, _ := strings.Cut(v.Rat().FloatString(places), ".")
	return strings.TrimSuffix(grouped(whole)+"."+strings.TrimRight(fraction, "0"), ".")
}

// percent is the length of a gauge's bar. It leaves a visible gap unless the gauge is full.
func percent(g browse.Gauge) int {
	if g.IsFull() {
		return 100
	}
	return int(math.Ceil(max(0, min(100*g.Share(), 98))))
}

// plain formats a value on one line, with no quotes around text.
func plain(v value.Value) string {
	switch v.Shape() {
	case value.NullShape:
		return ""
	case value.TextShape:
		return v.Scalar()
	case value.ListShape:
		texts := make([]string, v.Len())
		for i, element := range v.Elements() {
			texts[i] = plain(element)
		}
		return strings.Join(texts, ", ")
	case value.ObjectShape:
		return pairs(v)
	}
	return v.String()
}

// isShort reports whether a value reads well as it is, with no quotes or layout.
func isShort(v value.Value) bool {
	return v.Shape() < value.ListShape && len(views.ValueLines(v)) == 1 && plain(v) != ""
}

func pairs(object value.Value) string {
	var texts []string
	for key, val := range object.Members() {
		if val.Shape() >= value.ListShape {
			texts = append(texts, fmt.Sprintf("%s=(%s)", key, plain(val)))
		} else {
			texts = append(texts, key+"="+plain(val))
		}
	}
	return strings.Join(texts, ", ")
}

// shortValues formats only an object's short values, which are the most useful ones in a table's row.
func shortValues(object value.Value) string {
	const longest = 48
	var short []value.Member
	for key, val := range object.Members() {
		if val.Shape() < value.ListShape && plain(val) != "" && len(plain(val)) <= longest {
			short = append(short, value.Member{Key: key, Value: val})
		}
	}
	return cmp.Or(pairs(value.Object(short...)), pairs(object))
}

// level returns "over", "full" or "high" for a gauge at or near its limit, and otherwise "".
func level(g browse.Gauge) string {
	const nearly = 0.85
	switch {
	case g.Used.IsNull() || g.Max.IsNull():
		return ""
	case value.Compare(g.Used, g.Max) > 0:
		return "over"
	case value.Compare(g.Used, g.Max) == 0:
		return "full"
	case g.Share() >= nearly:
		return "high"
	}
	return ""
}
