package tfstate

import (
	"bytes"
	"encoding/binary"
)

const pendingChunkBytes = 4 << 20

// pendingInstances holds instances that cannot be visited yet, because their address may come later in the file, as it
// does after `jq -S`. They stay in memory and never go to a temporary file, because they contain secrets.
//
// One resource can be the whole state, so the instances are stored in chunks: a single growing slice would be copied
// over and over. The last chunk is reused for the next resource, so an ordinary state allocates almost nothing here.
type pendingInstances struct {
	fullChunks [][]byte
	chunk      []byte // each instance is preceded by its length
}

func (p *pendingInstances) isEmpty() bool { return len(p.chunk) == 0 }

// isLarge reports whether at least one chunk has been filled.
func (p *pendingInstances) isLarge() bool {
	return len(p.chunk) >= pendingChunkBytes || len(p.fullChunks) > 0
}

// add stores a copy of the instance.
func (p *pendingInstances) add(instance node) {
	if len(p.chunk) >= pendingChunkBytes {
		p.fullChunks = append(p.fullChunks, bytes.Clone(p.chunk))
		p.chunk = p.chunk[:0]
	}
	p.chunk = binary.AppendUvarint(p.chunk, uint64(len(instance)))
	p.chunk = append(p.chunk, instance...)
}

// drain visits the instances in the order in which they were added, and leaves p empty.
func (p *pendingInstances) drain(visit func(node) error) error {
	fullChunks, lastChunk := p.fullChunks, p.chunk
	p.fullChunks = nil
	p.chunk = p.chunk[:0]
	for i, chunk := range fullChunks {
		fullChunks[i] = nil // so that its memory can be freed once it has been visited
		if err := visitChunk(chunk, visit); err != nil {
			return err
		}
	}
	return visitChunk(lastChunk, visit)
}

func visitChunk(chunk []byte, visit func(node) error) error {
	for len(chunk) > 0 {
		length, prefixBytes := binary.Uvarint(chunk)
		chunk = chunk[prefixBytes:]
		if err := visit(chunk[:length]); err != nil {
			return err
		}
		chunk = chunk[length:]
	}
	return nil
}
