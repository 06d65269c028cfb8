package topology

// LimitCache sets the size of the route cache.
func (t *Topology) LimitCache(bytes int) { t.trees.budget = bytes }

// CachedBytes adds up the trees that are in the route cache.
func (t *Topology) CachedBytes() (bytes int) {
	for i := range t.trees.byRoot {
		if tree := t.trees.byRoot[i].Load(); tree != nil {
			bytes += tree.bytes
		}
	}
	return bytes
}
