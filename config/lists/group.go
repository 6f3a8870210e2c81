package lists

// GroupBy groups the elements that have the same key. Groups and their elements keep their order.
func GroupBy[T any, Key comparable](elements []T, keyOf func(T) Key) [][]T {
	var groups [][]T
	positions := map[Key]int{}
	for _, element := range elements {
		key := keyOf(element)
		if _, known := positions[key]; !known {
			positions[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], element)
	}
	return groups
}
