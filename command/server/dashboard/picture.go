package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	runewidth "golang.org/x/text/width"

	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
)

// picture is the entity types and the relationship types between them, in SVG's coordinates.
type picture struct {
	Screen        string // the kind of screen that it is for: wide or narrow
	Shrinks       bool   // shrink to fit the screen; a picture that would become unreadable scrolls instead
	vertical      bool   // arrows point down, not right
	Width, Height int
	Boxes         []typeBox
	Arrows        []typeArrow
}

type rectangle struct{ X, Y, Width, Height int }

type typeBox struct {
	browse.TypeCounts
	rectangle
	Label string
}

type typeArrow struct {
	*kinds.RelationshipType
	rectangle   // of its label
	Label, Path string
	Backwards   bool // its head is at the start of the path
}

// Labels are in a fixed-width font, so that their size is known here.
const (
	characterWidth = 8
	maxLabel       = 48
)

func textWidth(text string) (pixels float64) {
	for _, r := range text {
		kind := runewidth.LookupRune(r).Kind()
		if kind == runewidth.EastAsianWide || kind == runewidth.EastAsianFullwidth {
			pixels += characterWidth
		}
		pixels += characterWidth
	}
	return pixels
}

// arrowLabel shortens a name of the form that an import generates, a_uses_b, to "uses". The arrow already shows
// the two types.
func arrowLabel(name, from, to string) string {
	middle, starts := strings.CutPrefix(name, from+"_")
	if middle, ends := strings.CutSuffix(middle, "_"+to); starts && ends && middle != "" {
		name = middle
	}
	return shorten(maxLabel, name)
}

// picturesOf draws one picture for wide screens and one for narrow screens, each in the direction that fits best.
func picturesOf(types []browse.TypeCounts, relationships []*kinds.RelationshipType) []picture {
	const widest, widestOnPhone = 1150, 480
	wide := draw(types, relationships, false)
	narrow := draw(types, relationships, true)
	if wide.Width > widest && narrow.Width < wide.Width {
		wide = narrow
	}
	wide.Screen, wide.Shrinks = "wide", wide.Width <= widest
	narrow.Screen, narrow.Shrinks = "narrow", narrow.Width <= widestOnPhone
	return []picture{wide, narrow}
}

func draw(types []browse.TypeCounts, relationships []*kinds.RelationshipType, vertical bool) picture {
	p := picture{vertical: vertical}
	sized := func(width, height float64) *slot {
		length, breadth := p.orient(width, height)
		return &slot{length: length, breadth: breadth}
	}
	boxes := make([]*slot, len(types))
	byName := map[string]*slot{}
	for i, t := range types {
		box := typeBox{TypeCounts: t, Label: shorten(maxLabel, t.Name)}
		width, height := 152.0, 62.0
		if t.Drifted+t.Missing > 0 {
			height += 20
		}
		if t.Drifted > 0 && t.Missing > 0 {
			width = 220
		}
		boxes[i] = sized(max(width, textWidth(box.Label)+32), height)
		byName[t.Name] = boxes[i]
		p.Boxes = append(p.Boxes, box)
	}
	tracks := make([]*track, len(relationships))
	for i, t := range relationships {
		arrow := typeArrow{RelationshipType: t, Label: arrowLabel(t.Name, t.From, t.To)}
		tracks[i] = &track{from: byName[t.From], to: byName[t.To], label: sized(textWidth(arrow.Label)+16, 22)}
		p.Arrows = append(p.Arrows, arrow)
	}
	l := arrange(boxes, tracks)
	for i, box := range boxes {
		p.Boxes[i].rectangle = p.rectangleOf(box)
	}
	for i, t := range tracks {
		p.Arrows[i].rectangle = p.rectangleOf(t.label)
		p.Arrows[i].Path = p.pathOf(l, t)
		p.Arrows[i].Backwards = t.backwards && t.from != t.to
	}
	w, h := p.orient(l.length, l.breadth)
	p.Width = int(math.Ceil(w))
	p.Height = int(math.Ceil(h))
	return p
}

// orient converts the layout's along and across to x and y, or the reverse.
func (p *picture) orient(a, b float64) (float64, float64) {
	if p.vertical {
		return b, a
	}
	return a, b
}

func (p *picture) rectangleOf(s *slot) rectangle {
	x, y := p.orient(s.along-s.length/2, s.across-s.breadth/2)
	w, h := p.orient(s.length, s.breadth)
	return rectangle{int(math.Round(x)), int(math.Round(y)), int(w), int(h)}
}

// port returns where a track meets a box. The tracks on one side are spread around its middle, in the order of
// where they lead.
func port(box, stop *slot, side []*slot) float64 {
	side = slices.SortedStableFunc(slices.Values(side), func(a, b *slot) int { return cmp.Compare(a.across, b.across) })
	step := min(16, 0.7*box.breadth/float64(len(side)))
	return box.across + step*(float64(slices.Index(side, stop))-float64(len(side)-1)/2)
}

// pathOf runs straight through each layer, and curves in the gaps between them.
func (p *picture) pathOf(l *layout, t *track) string {
	var path strings.Builder
	add := func(command string, points ...float64) {
		path.WriteString(command)
		for i := 0; i < len(points); i += 2 {
			x, y := p.orient(points[i], points[i+1])
			fmt.Fprintf(&path, "%.1f %.1f ", x, y)
		}
	}
	first := t.stops[0]
	start := first.along + first.length/2
	across := port(first, t.label, first.after)
	if t.from == t.to { // out to the label and back
		const apart = 6
		far := t.label.along - t.label.length/2
		middle := (start + far) / 2
		add("M", start, across-apart)
		add("C", middle, across-apart, middle, t.label.across-apart, far, t.label.across-apart)
		add("L", far, t.label.across+apart)
		add("C", middle, t.label.across+apart, middle, across+apart, start, across+apart)
		return path.String()
	}
	add("M", start, across)
	for i, stop := range t.stops[1:] {
		previous, next, end := t.stops[i], stop.across, stop.along
		if i == len(t.stops)-2 {
			next = port(stop, previous, stop.before)
			end = stop.along - stop.length/2
		}
		from := previous.along + l.depths[previous.layer]/2
		to := from + layerGap
		if t.backwards {
			from += arrowHead
		} else {
			to -= arrowHead
		}
		add("L", from, across)
		add("C", (from+to)/2, across, (from+to)/2, next, to, next)
		add("L", end, next)
		across = next
	}
	return path.String()
}

// arrowHead is the length of straight line that the head of an arrow needs.
const arrowHead = 8
