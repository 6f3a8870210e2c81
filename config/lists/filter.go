// Package lists has the one operation on slices that the standard library lacks.
package lists

// Filter returns those to keep, or nil. Unlike slices.DeleteFunc it leaves its input alone.
func Filter[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}
