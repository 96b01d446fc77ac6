package worktree

// A watcher watches nothing here, so a listing looks at every file.
type watcher struct{}

func (*watcher) add(string, *entry) bool { return false }
func (*watcher) update()                 {}
func (*watcher) close()                  {}
