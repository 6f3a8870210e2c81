package dashboard

import (
	"cmp"
	"slices"
)

// This file lays out a directed graph in layers, in the manner of Sugiyama. Arrows run along one axis, and the
// slots of a layer stand side by side across it. Boxes are in the even layers, and the odd layers between them
// hold the arrows' labels. An arrow that crosses a layer gets a slot of its own there, so that no arrow is drawn
// over a box.
//
// arrange works in four steps. It assigns each box to a layer, reversing arrows where that is needed to break a
// cycle. It reorders each layer to reduce crossings. It moves each slot towards its neighbours to straighten the
// arrows. Finally it computes the coordinates.

// slot is a box, a label, or the place where an arrow passes.
type slot struct {
	length, breadth float64 // along the arrows, and across them
	layer           int
	along, across   float64 // its middle, once it is placed
	before, after   []*slot // its neighbours in the layers on either side
}

// track is an arrow on its way from one box to another, through its label.
type track struct {
	from, to, label *slot
	backwards       bool    // it runs against the others, to break a cycle
	stops           []*slot // in the order of the layers, with its ends
}

type layout struct {
	layers          [][]*slot
	depths          []float64 // of each layer, along the arrows
	length, breadth float64
}

const (
	margin   = 12
	layerGap = 36
	slotGap  = 18
)

// arrange places the boxes and the tracks' slots.
func arrange(boxes []*slot, tracks []*track) *layout {
	assignLayers(boxes, tracks)
	l := &layout{}
	for _, box := range boxes {
		l.add(box)
	}
	for _, t := range tracks {
		l.addTrack(t)
	}
	const sweeps = 8
	l.spread(nil)
	for range sweeps {
		l.reduceCrossings(func(s *slot) []*slot { return s.before })
		slices.Reverse(l.layers)
		l.reduceCrossings(func(s *slot) []*slot { return s.after })
		slices.Reverse(l.layers)
	}
	for range sweeps {
		l.spread(func(s *slot) []*slot { return slices.Concat(s.before, s.after) })
	}
	l.measure()
	return l
}

// ends returns the track's boxes in the order of the layers.
func (t *track) ends() (first, last *slot) {
	if t.backwards {
		return t.to, t.from
	}
	return t.from, t.to
}

// assignLayers gives the boxes even layers, so that every track but a loop leads to a later one.
func assignLayers(boxes []*slot, tracks []*track) {
	leaving := map[*slot][]*track{}
	balance := map[*slot]int{}
	for _, t := range tracks {
		leaving[t.from] = append(leaving[t.from], t)
		balance[t.from]--
		balance[t.to]++
	}
	var order []*slot // every box comes after those that it leads to
	seen := map[*slot]bool{}
	done := map[*slot]bool{}
	var walk func(*slot)
	walk = func(box *slot) {
		if seen[box] {
			return
		}
		seen[box] = true
		for _, t := range leaving[box] {
			t.backwards = seen[t.to] && !done[t.to]
			walk(t.to)
		}
		done[box] = true
		order = append(order, box)
	}
	// Starting from the boxes with the most outgoing arrows reverses the fewest arrows.
	byBalance := func(a, b *slot) int { return balance[a] - balance[b] }
	for _, box := range slices.SortedStableFunc(slices.Values(boxes), byBalance) {
		walk(box)
	}
	onward := map[*slot][]*slot{}
	for _, t := range tracks {
		if first, last := t.ends(); first != last {
			onward[first] = append(onward[first], last)
		}
	}
	for _, box := range slices.Backward(order) {
		for _, next := range onward[box] {
			next.layer = max(next.layer, box.layer+2)
		}
	}
	for _, box := range order { // move each box as close as possible to the boxes that it points to
		if next := onward[box]; len(next) > 0 {
			box.layer = slices.MinFunc(next, func(a, b *slot) int { return a.layer - b.layer }).layer - 2
		}
	}
}

func (l *layout) add(s *slot) {
	for len(l.layers) <= s.layer {
		l.layers = append(l.layers, nil)
	}
	l.layers[s.layer] = append(l.layers[s.layer], s)
}

func (l *layout) addTrack(t *track) {
	first, last := t.ends()
	t.label.layer = first.layer + 1
	t.stops = []*slot{first, t.label}
	for layer := first.layer + 2; layer < last.layer; layer++ {
		t.stops = append(t.stops, &slot{layer: layer})
	}
	for _, stop := range t.stops[1:] {
		l.add(stop)
	}
	if first != last {
		t.stops = append(t.stops, last)
	}
	for i, stop := range t.stops[1:] {
		t.stops[i].after, stop.before = append(t.stops[i].after, stop), append(stop.before, t.stops[i])
	}
}

// idealPosition returns the mean position of a slot's neighbours across the layer, which is where the slot would
// ideally be.
func idealPosition(s *slot, neighbours func(*slot) []*slot) float64 {
	if neighbours == nil || len(neighbours(s)) == 0 {
		return s.across
	}
	var sum float64
	for _, neighbour := range neighbours(s) {
		sum += neighbour.across
	}
	return sum / float64(len(neighbours(s)))
}

// reduceCrossings sorts each layer by where its neighbours on one side are, which leaves few crossings.
func (l *layout) reduceCrossings(neighbours func(*slot) []*slot) {
	for _, layer := range l.layers {
		ideal := map[*slot]float64{}
		for _, s := range layer {
			ideal[s] = idealPosition(s, neighbours)
		}
		slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(ideal[a], ideal[b]) })
		placeLayer(layer, neighbours)
	}
}

func (l *layout) spread(neighbours func(*slot) []*slot) {
	for _, layer := range l.layers {
		placeLayer(layer, neighbours)
	}
}

// placeLayer puts each slot of a layer as close to its ideal position as the slots' order and breadth allow. Slots
// that would overlap are merged into a run, which moves as one to the mean of their ideal positions.
func placeLayer(layer []*slot, neighbours func(*slot) []*slot) {
	type run struct {
		shift float64 // from where its slots would be if all were packed tight
		size  int
	}
	var runs []run
	packed := make([]float64, len(layer))
	edge := 0.0
	for i, s := range layer {
		packed[i], edge = edge+s.breadth/2, edge+s.breadth+slotGap
		r := run{idealPosition(s, neighbours) - packed[i], 1}
		for n := len(runs); n > 0 && runs[n-1].shift > r.shift; n-- {
			last := runs[n-1]
			r = run{
				(last.shift*float64(last.size) + r.shift*float64(r.size)) / float64(last.size+r.size),
				last.size + r.size,
			}
			runs = runs[:n-1]
		}
		runs = append(runs, r)
	}
	i := 0
	for _, r := range runs {
		for range r.size {
			layer[i].across = packed[i] + r.shift
			i++
		}
	}
}

// measure sets each slot's position along the arrows, and shifts the whole layout to start at the margin.
func (l *layout) measure() {
	all := slices.Concat(l.layers...)
	least := all[0].across
	for _, s := range all {
		least = min(least, s.across-s.breadth/2)
	}
	l.length = margin
	l.depths = make([]float64, len(l.layers))
	for i, layer := range l.layers {
		for _, s := range layer {
			l.depths[i] = max(l.depths[i], s.length)
		}
		for _, s := range layer {
			s.along, s.across = l.length+l.depths[i]/2, s.across-least+margin
			l.breadth = max(l.breadth, s.across+s.breadth/2+margin)
		}
		l.length += l.depths[i] + layerGap
	}
	l.length += margin - layerGap
}
