package bolt

import (
	"encoding/binary"
	"hash/fnv"
	"io/fs"
	"math"
	"os"
)

// bbolt trusts its file, and some damage causes crashes that recover cannot catch: a loop in a tree overflows the
// stack, and a wrong length exhausts memory. So the code in this file validates the structure of the pages first,
// using ordinary reads instead of the memory map.

// The constants of bbolt's file format, version 2.
const (
	bboltMagic   = 0xED0CDAED
	bboltVersion = 2
	noFreeList   = math.MaxUint64
	headerSize   = 16 // of a page, of an element and of a bucket alike

	branchPage   = 0x01
	leafPage     = 0x02
	freeListPage = 0x10
	bucketFlag   = 0x01
)

const (
	// smallFile is the size up to which reading every page takes no noticeable time.
	smallFile = 4 << 20
	// mediumFile is the size up to which reading every page except the tables' leaves takes no noticeable time.
	mediumFile = 16 << 20
	// tableNesting is how many buckets deep records lie: projects, a project, a table.
	tableNesting = 3
)

var native = binary.NativeEndian

// fileHeader is the body of either of the file's first two pages.
type fileHeader struct {
	Magic, Version, PageSize, _                 uint32
	Root, _, FreeList, Pages, Transaction, Hash uint64
}

// pages is the structure of a locked bbolt file.
type pages struct {
	path       string
	handle     *os.File
	info       fs.FileInfo
	header     *fileHeader // the current one
	lostHeader bool        // the other header is unreadable

	skippedLevels int // how many levels are skipped at the bottom of each table
	used          []bool
}

// readPages reads the file's headers, and checks that it is as long as they say.
func readPages(path string, handle *os.File) (*pages, error) {
	info, err := handle.Stat()
	if err != nil {
		return nil, failedTo("read", path, err)
	}
	p := &pages{path: path, handle: handle, info: info, header: readHeader(handle, 0)}
	pageSize := int64(os.Getpagesize())
	if p.header != nil {
		pageSize = int64(p.header.PageSize)
	}
	second := readHeader(handle, pageSize)
	p.lostHeader = p.header == nil || second == nil
	if p.header == nil || second != nil && second.Transaction > p.header.Transaction {
		p.header = second
	}
	switch {
	case info.Size() == 0:
		return nil, notCatalog(path, "the file is empty")
	case p.header == nil:
		return nil, notCatalog(path, "it is another kind of file, or its start is damaged")
	case p.header.FreeList == noFreeList: // opening it to write would change it
		return nil, notCatalog(path, "it is another program's bbolt database")
	case uint64(info.Size())/uint64(p.header.PageSize) < p.header.Pages:
		wantSize := p.header.Pages * uint64(p.header.PageSize)
		return nil, damaged(path, "it is truncated to %d of %d bytes", info.Size(), wantSize)
	}
	return p, nil
}

// readHeader returns the header in the page at offset, or nil if it holds none.
func readHeader(handle *os.File, offset int64) *fileHeader {
	var header fileHeader
	raw := make([]byte, binary.Size(header))
	if _, err := handle.ReadAt(raw, offset+headerSize); err != nil {
		return nil
	}
	if _, err := binary.Decode(raw, native, &header); err != nil {
		return nil
	}
	hash := fnv.New64a()
	hash.Write(raw[:len(raw)-8])
	if header.Magic != bboltMagic || header.Version != bboltVersion || header.Hash != hash.Sum64() ||
		header.PageSize < 512 {
		return nil
	}
	return &header
}

// walk checks that the pages form trees and that their offsets and lengths are in bounds. Unless thorough is set, it
// skips the lowest levels of a large file's tables. Those levels are nearly all of the file, so opening a catalog
// costs about the same at any size.
func (p *pages) walk(thorough bool) error {
	switch size := p.info.Size(); {
	case thorough || size <= smallFile:
		p.skippedLevels = 0
	case size <= mediumFile:
		p.skippedLevels = 1
	default:
		p.skippedLevels = 2
	}
	p.used = make([]bool, p.header.Pages)
	if err := p.walkFreeList(); err != nil {
		return err
	}
	_, err := p.walkTree(p.header.Root, 0)
	return err
}

func (p *pages) walkFreeList() error {
	list, err := p.read(p.header.FreeList)
	if err != nil {
		return err
	}
	count, ids := uint64(list.count()), list[headerSize:]
	if count == math.MaxUint16 { // too many for the page's header
		count, ids = native.Uint64(ids), ids[8:]
	}
	if list.kind() != freeListPage || count > uint64(len(ids)/8) {
		return damaged(p.path, "its list of free pages is malformed")
	}
	for i := uint64(0); err == nil && i < count; i++ {
		err = p.markUsed(native.Uint64(ids[8*i:]))
	}
	return err
}

// walkTree checks the tree under a page, and returns its height: 1 for a leaf.
func (p *pages) walkTree(id uint64, nesting int) (height int, err error) {
	node, err := p.read(id)
	if err != nil {
		return 0, err
	}
	if node.kind() != branchPage {
		return 1, p.walkLeaf(id, node, nesting)
	}
	if node.count() == 0 || !node.holdsElements() {
		return 0, p.malformed(id)
	}
	below := 0 // the height of the children; the tree is balanced, so the first child gives it
	for i := 0; err == nil && i < node.count(); i++ {
		offset, element := node.element(i)
		child := native.Uint64(element[8:])
		switch {
		case offset+field(element, 0)+field(element, 1) > uint64(len(node)):
			err = p.malformed(id)
		case i > 0 && below <= p.skippedLevels && nesting >= tableNesting:
			err = p.markUsed(child)
		default:
			below, err = p.walkTree(child, nesting)
		}
	}
	return below + 1, err
}

// walkLeaf checks a leaf, which is page id or lies within it, and the buckets that it holds.
func (p *pages) walkLeaf(id uint64, leaf page, nesting int) (err error) {
	if !leaf.holdsElements() || leaf.kind() != leafPage {
		return p.malformed(id)
	}
	for i := 0; err == nil && i < leaf.count(); i++ {
		offset, element := leaf.element(i)
		start := offset + field(element, 1) + field(element, 2)
		end := start + field(element, 3)
		switch {
		case field(element, 1) == 0 || field(element, 2) == 0 || end > uint64(len(leaf)):
			err = p.malformed(id)
		case field(element, 0)&bucketFlag == 0:
		case end-start < headerSize:
			err = p.malformed(id)
		case native.Uint64(leaf[start:]) == 0: // a small bucket lies inline
			err = p.walkLeaf(id, leaf[start+headerSize:end], nesting+1)
		default:
			_, err = p.walkTree(native.Uint64(leaf[start:]), nesting+1)
		}
	}
	return err
}

// read returns a page together with its overflow pages, and marks them all as used.
func (p *pages) read(id uint64) (page, error) {
	size := uint64(p.header.PageSize)
	var whole page
	for next, last := id, id; next <= last; next++ {
		if err := p.markUsed(next); err != nil {
			return nil, err
		}
		whole = append(whole, make([]byte, size)...)
		if _, err := p.handle.ReadAt(whole[(next-id)*size:], int64(next*size)); err != nil {
			return nil, failedTo("read", p.path, err)
		}
		last = id + whole.overflow()
		if whole.id() != id || last >= p.header.Pages {
			return nil, p.malformed(id)
		}
	}
	return whole, nil
}

func (p *pages) markUsed(id uint64) error {
	if id < 2 || id >= p.header.Pages {
		return damaged(p.path, "it refers to page %d, which holds no data", id)
	}
	if p.used[id] {
		return damaged(p.path, "page %d is used twice", id)
	}
	p.used[id] = true
	return nil
}

func (p *pages) malformed(id uint64) error { return damaged(p.path, "page %d is malformed", id) }

// page is a header and an array of elements. A branch's element is {key offset,
// key size, child}, and a leaf's is {flags, key offset, key size, value size}.
type page []byte

func (p page) id() uint64       { return native.Uint64(p) }
func (p page) kind() uint16     { return native.Uint16(p[8:]) }
func (p page) count() int       { return int(native.Uint16(p[10:])) }
func (p page) overflow() uint64 { return uint64(native.Uint32(p[12:])) }

func (p page) holdsElements() bool {
	return len(p) >= headerSize && len(p) >= headerSize*(1+p.count())
}

func (p page) element(i int) (offset uint64, element []byte) {
	offset = headerSize * uint64(1+i)
	return offset, p[offset : offset+headerSize]
}

// field returns an element's i-th 32-bit field.
func field(element []byte, i int) uint64 { return uint64(native.Uint32(element[4*i:])) }
