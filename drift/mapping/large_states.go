package mapping

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/semaphore"
)

const (
	concurrentLargeReads = 4
	smallStateBytes      = 1 << 20
)

var errNoSlot = errors.New("the state must wait until fewer large ones are being read")

// largeSlot is one state's claim to be among the few large states that are in memory at once.
//
// Many small states are downloaded together, to hide the network's latency. A size is not known in advance, since
// a response may be compressed or have no length. So every download starts as a small one, and takes a slot when it
// outgrows that. If none is free, it is dropped and starts again once it has one: a download that merely paused
// would fill its buffers, and be closed by the server. A local state has no latency to hide and may be a pipe,
// so it takes a slot first.
type largeSlot struct {
	slots  *semaphore.Weighted
	isHeld bool
}

// read calls fetch, once or twice. The caller releases the slot when it has dropped what consume kept.
func (s *largeSlot) read(
	ctx context.Context, isRemote bool,
	fetch func(context.Context, func(io.Reader) error) error, consume func(io.Reader) error,
) error {
	if isRemote {
		err := fetch(ctx, func(content io.Reader) error {
			small := &smallReader{content: content, slot: s}
			if err := consume(small); !small.wasRefused {
				return err
			}
			return errNoSlot
		})
		if !errors.Is(err, errNoSlot) {
			return err
		}
	}
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	s.isHeld = true
	return fetch(ctx, consume)
}

func (s *largeSlot) release() {
	if s.isHeld {
		s.slots.Release(1)
	}
}

// smallReader fails after smallStateBytes, unless it can take a slot.
type smallReader struct {
	content    io.Reader
	slot       *largeSlot
	bytes      int
	wasRefused bool
}

func (r *smallReader) Read(buffer []byte) (int, error) {
	if r.bytes > smallStateBytes && !r.slot.isHeld {
		if r.wasRefused || !r.slot.slots.TryAcquire(1) {
			r.wasRefused = true
			return 0, errNoSlot
		}
		r.slot.isHeld = true
	}
	n, err := r.content.Read(buffer)
	r.bytes += n
	return n, err
}
