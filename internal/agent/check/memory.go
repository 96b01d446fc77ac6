package check

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	memoryFile = "memory.json"
	maxMemory  = 16 << 20
)

// A memory is what the runs of one script pass on to each other.
type memory struct {
	// Results are keyed by tree id.
	Results map[string]result
	// Blocks counts the times that the hook sent the model back.
	Blocks int
	// Running is the tree to return to, while gates run on it.
	Running string
}

type result struct {
	Passed bool
	Output string
}

// loadMemory takes a memory that cannot be read for an empty one.
func loadMemory(dir string) memory {
	var m memory
	if file, err := os.OpenFile(filepath.Join(dir, memoryFile), os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); err == nil {
		defer file.Close()
		if json.NewDecoder(io.LimitReader(file, maxMemory)).Decode(&m) != nil {
			m = memory{}
		}
	}
	if m.Results == nil {
		m.Results = map[string]result{}
	}
	return m
}

// updateMemory changes the memory in one step. The caller holds the turn.
func updateMemory(dir string, change func(*memory)) error {
	m := loadMemory(dir)
	change(&m)
	file, err := os.CreateTemp(dir, "memory-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := json.NewEncoder(file).Encode(m); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(dir, memoryFile))
}
