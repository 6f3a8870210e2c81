package expr

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
)

const (
	maxBytes       = 128 << 20 // the limit for one expression or call when no data file is read
	valueBytes     = 32        // the size counted for each value, besides its text
	objectBytes    = 320       // the memory that decoding takes for even the smallest object
	maxFormatWidth = 10_000
)

var (
	errTooLarge = errors.New(
		"the limit for the values that one expression builds is 128 MiB, plus 16 times the size of the data files")
	errFormatWidth = errors.New("the limit for a format's width and precision is 10,000")
)

// measure returns the size that the values would have when written out. It stops with an error once that exceeds
// limit.
func measure(limit int, values ...cty.Value) (int, error) {
	s := sizeCounter{limit: limit}
	for _, v := range values {
		if err := s.add(v, 0); err != nil {
			return s.size, err
		}
	}
	return s.size, nil
}

type sizeCounter struct{ size, limit int }

func (s *sizeCounter) add(v cty.Value, depth int) error {
	s.size += valueBytes
	v, _ = v.Unmark()
	switch {
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		s.size += len(v.AsString())
	case v.Type() == cty.Number:
		if err := checkMagnitude(v.AsBigFloat()); err != nil {
			return err
		}
	case !v.CanIterateElements():
	case depth >= value.MaxDepth:
		return value.ErrTooDeep
	case v.Type().IsObjectType(): // Elements would sort the names
		for name := range v.Type().AttributeTypes() {
			s.size += len(name)
			if err := s.add(v.GetAttr(name), depth+1); err != nil {
				return err
			}
		}
	default:
		for key, element := range v.Elements() {
			if v.Type().IsMapType() {
				s.size += len(key.AsString())
			}
			if err := s.add(element, depth+1); err != nil {
				return err
			}
		}
	}
	if s.size > s.limit {
		return errTooLarge
	}
	return nil
}

// measureValue is measure for a value.Value.
func measureValue(v value.Value) int {
	size := valueBytes + len(v.Scalar())
	for _, element := range v.Elements() {
		size += measureValue(element)
	}
	for _, member := range v.Members() {
		size += measureValue(member)
	}
	return size
}
