package mapping

import (
	"crypto/sha256"
	"sync"

	"github.com/go-json-experiment/json"
)

// Cache keeps what a server's scans have mapped, so that a state that has not changed is not read again.
//
// An entry is used only if the state's own store says, on this scan and with this scan's rights, that it still has
// the entry's version, and only if the inputs of the mapping are the same. It stands in for reading and mapping,
// never for the comparison with the catalog.
//
// It holds mapped states, which have no sensitive values, and hashes in place of locations, which may have
// credentials. They are held as JSON, so their size is known and no scan can change them. A nil Cache holds nothing.
type Cache struct {
	maxBytes int

	mutex   sync.Mutex
	entries map[digest]cacheEntry
	bytes   int
}

// NewCache returns a cache that holds at most maxBytes.
func NewCache(maxBytes int) *Cache {
	return &Cache{maxBytes: maxBytes, entries: map[digest]cacheEntry{}}
}

// digest is zero if what it stands for could not be encoded. Nothing is cached for that.
type digest [sha256.Size]byte

func digestOf(parts ...any) digest {
	encoded, err := json.Marshal(parts, json.Deterministic(true))
	if err != nil {
		return digest{}
	}
	return sha256.Sum256(encoded)
}

// inputDigests returns, for each source, a digest of all but the state that its mapped states depend on.
func (o *Observer) inputDigests(sources []Source) []digest {
	digests := make([]digest, len(sources))
	if o.Cache == nil {
		return digests
	}
	declared := digestOf(o.Declared)
	for i := 0; i < len(sources) && declared != (digest{}); i++ {
		digests[i] = digestOf(&sources[i].DriftSource, sources[i].Overrides, declared, o.Links)
	}
	return digests
}

type cacheEntry struct {
	inputs  digest
	version string
	content []byte // a cachedState
}

type cachedState struct {
	Mapped  *MappedState
	Labels  map[string]bool
	Matched map[int]bool
}

func (e cacheEntry) size() int {
	const overhead = 256 // the key, the entry and their share of the map
	return overhead + len(e.version) + cap(e.content)
}

func (e cacheEntry) decode() (*MappedState, *mapUsage, error) {
	var cached cachedState
	err := json.Unmarshal(e.content, &cached)
	return cached.Mapped, &mapUsage{labels: cached.Labels, matched: cached.Matched}, err
}

// get returns an entry without a version if there is none for these inputs.
func (c *Cache) get(key, inputs digest) cacheEntry {
	if c == nil {
		return cacheEntry{}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if entry := c.entries[key]; entry.inputs == inputs {
		return entry
	}
	return cacheEntry{}
}

// put replaces the entry for a key. To make room it drops others at random. Scans visit states in a
// cycle, so dropping the oldest would drop each just before its use, once they no longer all fit.
func (c *Cache) put(key, inputs digest, version string, mapped *MappedState, usage *mapUsage) {
	if c == nil {
		return
	}
	entry := cacheEntry{inputs: inputs, version: version}
	isUsable := version != "" && key != digest{} && inputs != digest{}
	if isUsable {
		var err error
		entry.content, err = json.Marshal(cachedState{mapped, usage.labels, usage.matched})
		isUsable = err == nil && entry.size() <= c.maxBytes
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.remove(key)
	if !isUsable {
		return
	}
	for other := range c.entries {
		if c.bytes+entry.size() <= c.maxBytes {
			break
		}
		c.remove(other)
	}
	c.entries[key] = entry
	c.bytes += entry.size()
}

func (c *Cache) remove(key digest) {
	if entry, exists := c.entries[key]; exists {
		c.bytes -= entry.size()
		delete(c.entries, key)
	}
}
