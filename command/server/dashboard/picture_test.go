package dashboard

import (
	"flag"
	"fmt"
	"image"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
)

// TestMain fixes rapid's seed; -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func (r rectangle) bounds() image.Rectangle { return image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height) }

// ends returns the first and the last point of a path.
func ends(path string) (first, last image.Point) {
	numbers := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("MLC ", r) })
	point := func(i int) image.Point {
		var x, y float64
		_, _ = fmt.Sscan(numbers[i]+" "+numbers[i+1], &x, &y) // 0 touches no box
		return image.Pt(int(x), int(y))
	}
	return point(0), point(len(numbers) - 2)
}

// With cycles, loops and parallel arrows, nothing overlaps or leaves the picture, and each arrow joins its two boxes.
func TestPicturesOfAnySchema(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := make([]browse.TypeCounts, rapid.IntRange(1, 9).Draw(t, "types"))
		for i := range types {
			name := fmt.Sprint(i,
				rapid.SampledFrom([]string{"", "Cluster", "租户租户租户租户租户租户", strings.Repeat("long", 30)}).Draw(t, "name"))
			types[i] = browse.TypeCounts{
				EntityType: &kinds.EntityType{Meta: kinds.Meta{Name: name}}, Drifted: i % 2, Missing: i % 3,
			}
		}
		relationships := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *kinds.RelationshipType {
			return &kinds.RelationshipType{
				Meta: kinds.Meta{Name: "runs_on"},
				From: rapid.SampledFrom(types).Draw(t, "from").Name,
				To:   rapid.SampledFrom(types).Draw(t, "to").Name,
			}
		}), 1, 20).Draw(t, "relationships")
		p := draw(types, relationships, rapid.Bool().Draw(t, "upright"))

		var taken []image.Rectangle
		boxes := map[string]image.Rectangle{}
		for _, box := range p.Boxes {
			taken, boxes[box.Name] = append(taken, box.bounds()), box.bounds().Inset(-2)
		}
		for _, arrow := range p.Arrows {
			tail, head := ends(arrow.Path)
			if arrow.Backwards {
				tail, head = head, tail
			}
			if taken = append(taken, arrow.bounds()); !tail.In(boxes[arrow.From]) || !head.In(boxes[arrow.To]) {
				t.Errorf("%s does not lead from %v to %v", arrow.Path, boxes[arrow.From], boxes[arrow.To])
			}
		}
		for i, one := range taken {
			if !one.In(image.Rect(0, 0, p.Width, p.Height)) {
				t.Errorf("%v is outside %d by %d", one, p.Width, p.Height)
			}
			for _, other := range taken[:i] {
				if one.Overlaps(other) {
					t.Errorf("%v overlaps %v", one, other)
				}
			}
		}
	})
}
