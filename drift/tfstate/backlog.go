package tfstate

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"io"
)

const backlogChunkBytes = 4 << 20

// backlog holds instances that cannot be visited yet because their address
// comes later in the file, as it does after `jq -S`. One resource can be the
// whole state, so full chunks are compressed. They stay in memory because they
// hold secrets.
type backlog struct {
	compressed [][]byte
	chunk      []byte // each node follows its length
	compressor *flate.Writer
	inflated   bytes.Buffer
}

func (b *backlog) isEmpty() bool { return len(b.chunk) == 0 }

func (b *backlog) isLarge() bool { return len(b.chunk) >= backlogChunkBytes || len(b.compressed) > 0 }

func (b *backlog) add(n node) error {
	if len(b.chunk) >= backlogChunkBytes {
		if err := b.compressChunk(); err != nil {
			return err
		}
	}
	b.chunk = append(binary.AppendUvarint(b.chunk, uint64(len(n))), n...)
	return nil
}

func (b *backlog) compressChunk() (err error) {
	var out bytes.Buffer
	if b.compressor != nil {
		b.compressor.Reset(&out)
	} else if b.compressor, err = flate.NewWriter(&out, flate.BestSpeed); err != nil {
		return err
	}
	if _, err := b.compressor.Write(b.chunk); err != nil {
		return err
	}
	if err := b.compressor.Close(); err != nil {
		return err
	}
	b.compressed, b.chunk = append(b.compressed, bytes.Clone(out.Bytes())), b.chunk[:0]
	return nil
}

// drain hands over each node in the order of arrival and empties the backlog.
func (b *backlog) drain(take func(node) error) error {
	compressed, last := b.compressed, b.chunk
	b.compressed, b.chunk = nil, b.chunk[:0]
	for _, packed := range compressed {
		b.inflated.Reset()
		if _, err := io.Copy(&b.inflated, flate.NewReader(bytes.NewReader(packed))); err != nil {
			return err
		}
		if err := drainChunk(b.inflated.Bytes(), take); err != nil {
			return err
		}
	}
	return drainChunk(last, take)
}

func drainChunk(chunk []byte, take func(node) error) error {
	for len(chunk) > 0 {
		length, prefix := binary.Uvarint(chunk)
		chunk = chunk[prefix:]
		if err := take(chunk[:length]); err != nil {
			return err
		}
		chunk = chunk[length:]
	}
	return nil
}
