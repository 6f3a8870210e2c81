package bolt

import (
	"encoding/binary"
	"hash/crc32"
)

// bbolt checks only its two headers, so a changed digit in a record would be taken for
// data. Each record is therefore followed by its CRC-32C, big-endian.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func withChecksum(record []byte) []byte {
	return binary.BigEndian.AppendUint32(record, crc32.Checksum(record, castagnoli))
}

func withoutChecksum(value []byte) (record []byte, isValid bool) {
	end := len(value) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return value[:end], binary.BigEndian.Uint32(value[end:]) == crc32.Checksum(value[:end], castagnoli)
}
