package drift

import (
	"cmp"
	"container/heap"
	"iter"
	"strings"

	"terrantula/state"
)

// Order is how events are listed: newest first by one of their times, or by id.
type Order string

// The orders. Every scan moves the DetectedAt of the events that it still finds, so only the other two keep their pages
// across scans. ByFirstDetection has to read all live events for each page.
const (
	ByDetection      Order = "detectedAt" // the default
	ByFirstDetection Order = "firstDetectedAt"
	ByID             Order = "id"
)

// CursorOf returns the position of an event in this order.
func (o Order) CursorOf(event *Event) state.EventCursor {
	return o.cursorOf(&state.Event{ID: event.ID, DetectedAt: event.DetectedAt, FirstDetectedAt: event.FirstDetectedAt})
}

func (o Order) cursorOf(event *state.Event) state.EventCursor {
	switch o {
	case ByFirstDetection:
		return firstCursor(event)
	case ByID:
		return state.EventCursor{ID: event.ID}
	}
	return event.Cursor()
}

func newestFirst(a, b state.EventCursor) int {
	return cmp.Or(b.DetectedAt.Compare(a.DetectedAt), strings.Compare(a.ID, b.ID))
}

func firstCursor(event *state.Event) state.EventCursor {
	return state.EventCursor{DetectedAt: event.FirstDetectedAt, ID: event.ID}
}

// byFirstDetection reorders events that come by DetectedAt, since no store has an index of FirstDetectedAt.
// It yields those past a cursor.
//
// An event is first detected no later than it is last detected. So once the input has passed the time at which a
// waiting event was first detected, no event that follows can come before it. A page therefore reads the live events,
// but not the years of closed ones behind them.
func byFirstDetection(events iter.Seq2[*state.Event, error], after state.EventCursor) iter.Seq2[*state.Event, error] {
	return func(yield func(*state.Event, error) bool) {
		var waiting eventHeap
		for event, err := range events {
			if err != nil {
				yield(nil, err)
				return
			}
			for len(waiting) > 0 && newestFirst(firstCursor(waiting[0]), event.Cursor()) < 0 {
				if !yield(heap.Pop(&waiting).(*state.Event), nil) {
					return
				}
			}
			if after.ID == "" || newestFirst(after, firstCursor(event)) < 0 {
				heap.Push(&waiting, event)
			}
		}
		for len(waiting) > 0 {
			if !yield(heap.Pop(&waiting).(*state.Event), nil) {
				return
			}
		}
	}
}

// eventHeap has on top the event that was first detected last.
type eventHeap []*state.Event

func (h eventHeap) Len() int           { return len(h) }
func (h eventHeap) Less(i, j int) bool { return newestFirst(firstCursor(h[i]), firstCursor(h[j])) < 0 }
func (h eventHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *eventHeap) Push(event any)    { *h = append(*h, event.(*state.Event)) }

func (h *eventHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
