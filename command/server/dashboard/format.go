package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"

	"terrantula/command/backend/browse"
	"terrantula/command/views"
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
		"number":       number,
		"count":        count,
		"plain":        plain,
		"isShort":      isShort,
		"pairs":        pairs,
		"metric":       formatMetric,
		"percent":      func(g browse.Gauge) int { return int(math.Ceil(100 * max(0, min(g.Share(), 1)))) },
		"level":        level,
		"value":        func(v value.Value) diff { return diff{Lines: views.ValueLines(v)} },
		"indent":       func(depth int) int { return min(depth, 8) },
		"stamp":        func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
		"moment":       func(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") },
		"add":          func(a, b int) int { return a + b },
		"shortValues":  shortValues,
		"closedByScan": func() string { return drift.ClosedByScan },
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

// formatMetric formats a metric with at most two decimal places.
func formatMetric(v value.Value) string {
	if v.IsNull() {
		return "?"
	}
	whole, fraction, _ := strings.Cut(v.Rat().FloatString(2), ".")
	return strings.TrimSuffix(grouped(whole)+"."+strings.TrimRight(fraction, "0"), ".")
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
