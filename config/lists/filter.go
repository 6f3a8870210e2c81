// Package lists has the operations on slices that the standard library lacks.
package lists

// Filter returns the elements for which keep is true, or nil if there are none. Unlike slices.DeleteFunc, it does
// not modify its input.
func Filter[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}
