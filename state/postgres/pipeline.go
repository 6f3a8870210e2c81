package postgres

import (
	"fmt"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
)

// maxPipelineBytes is roughly the size at which a bulk statement is split and the queued statements are sent.
const maxPipelineBytes = 1 << 20

// pipeline sends statements in as few round trips as their size allows. The server executes one batch while the next
// is prepared. The caller must always call flush, even after an error.
type pipeline struct {
	*transaction
	project int32
	queued  *pgx.Batch
	size    int
	sending chan error // nil unless a batch is in flight
	err     error      // the first error; nothing is sent after it
}

// queue adds a statement whose $1 is the project. If scan is not nil, it gets the rows
// that are returned, in another goroutine and before flush returns.
func (p *pipeline) queue(sql string, scan func(pgx.Rows) error, arguments ...any) {
	if p.queued == nil {
		p.queued = &pgx.Batch{}
	}
	queued := p.queued.Queue(sql, append([]any{p.project}, arguments...)...)
	if scan != nil {
		queued.Query(func(rows pgx.Rows) error { return eachRow(rows, scan) })
	}
	if p.size >= maxPipelineBytes {
		p.send()
	}
}

func (p *pipeline) send() {
	p.wait()
	if batch := p.queued; batch != nil && p.err == nil {
		done := make(chan error, 1)
		go func() { done <- p.conn.SendBatch(p.ctx, batch).Close() }()
		p.sending = done
	}
	p.queued = nil
	p.size = 0
}

func (p *pipeline) wait() {
	if p.sending != nil {
		p.recordError(<-p.sending)
		p.sending = nil
	}
}

// recordError stops the pipeline, unless err is nil. It keeps only the first error.
func (p *pipeline) recordError(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *pipeline) flush() error {
	p.send()
	p.wait()
	return p.err
}

// bulkStatement collects rows into the array arguments of one statement, with an array for each column.
type bulkStatement struct {
	*pipeline
	sql    string
	scan   func(pgx.Rows) error
	arrays []any
}

// add appends a row that consists of the first width values and then more.
func (b *bulkStatement) add(values row, width int, more ...any) {
	if b.arrays == nil {
		b.arrays = make([]any, width+len(more))
	}
	for i, value := range values[:width] {
		if text, ok := value.(string); ok {
			if !utf8.ValidString(text) {
				b.recordError(fmt.Errorf("the key %.60q is not UTF-8", text))
			}
			value = escape(text)
		}
		b.push(i, value)
	}
	for i, value := range more {
		b.push(width+i, value)
	}
	if b.size >= maxPipelineBytes {
		b.end()
	}
}

func (b *bulkStatement) push(column int, value any) {
	b.size += 8
	switch value := value.(type) {
	case string:
		b.size += len(value)
		b.arrays[column] = appendTo(b.arrays[column], value)
	case int64:
		b.arrays[column] = appendTo(b.arrays[column], value)
	case bool:
		b.arrays[column] = appendTo(b.arrays[column], value)
	}
}

// appendTo appends to a *[]T, which it makes if array is nil.
func appendTo[T any](array any, value T) any {
	elements, ok := array.(*[]T)
	if !ok {
		elements = new([]T)
	}
	*elements = append(*elements, value)
	return elements
}

// end queues the rows that were added, if any.
func (b *bulkStatement) end() {
	if b.arrays != nil {
		b.queue(b.sql, b.scan, b.arrays...)
		b.arrays = nil
	}
}
