package bolt

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"terrantula/state"
)

const editsPerBlock = 256

// editBlock holds consecutive edits of one revision. History repeats every record that is written and is seldom read,
// so it is compressed. That halves both the file and the memory that a large commit takes.
type editBlock struct {
	Revision  uint64   `json:"revision"`
	Position  uint64   `json:"position"`
	EntityIDs []string `json:"entityIds,omitempty"`
	Packed    []byte   `json:"packed"` // a JSON array of state.Edit, gzipped
}

// compressors are reused, since making one costs more than a small block does.
var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return compressor
}}

func packEdits(path string, revision uint64, made []*state.Edit) ([]*editBlock, error) {
	chunks := slices.Collect(slices.Chunk(made, editsPerBlock))
	blocks, err := mapParallel(path, chunks, 1, func(batchSize []*state.Edit) (*editBlock, error) {
		block := &editBlock{Revision: revision}
		for _, edit := range batchSize {
			if id := edit.EntityID(); id != "" {
				block.EntityIDs = append(block.EntityIDs, id)
			}
		}
		slices.Sort(block.EntityIDs)
		block.EntityIDs = slices.Compact(block.EntityIDs)
		var packed bytes.Buffer
		compressor := compressors.Get().(*gzip.Writer)
		defer compressors.Put(compressor)
		compressor.Reset(&packed)
		if err := cmp.Or(json.MarshalWrite(compressor, batchSize, state.Encoding), compressor.Close()); err != nil {
			return nil, fmt.Errorf("cannot store the edits of revision %d: %w", revision, err)
		}
		block.Packed = packed.Bytes()
		return block, nil
	})
	for i, block := range blocks {
		block.Position = uint64(i)
	}
	return blocks, err
}

func (b *editBlock) unpack(path string) (unpacked []*state.Edit, err error) {
	content, err := gzip.NewReader(bytes.NewReader(b.Packed))
	if err == nil {
		err = json.UnmarshalRead(content, &unpacked, state.Encoding)
	}
	if err != nil || slices.Contains(unpacked, nil) {
		return nil, damaged(path, "the edits of revision %d cannot be read", b.Revision)
	}
	return unpacked, nil
}
