package check

import (
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/flake"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
)

const (
	memoryFile = "memory.json"
	maxMemory  = 16 << 20
)

// A memory is what the runs of one script pass on to each other.
type memory struct {
	Verdicts gate.Verdicts
	// Flakes and Seen are what all runs have shown, and Failure is the signature of the latest failure.
	Flakes  []flake.Flake
	Seen    flake.Record
	Failure string
	// Blocks counts the times that the hook sent the model back.
	Blocks int
	// Running is the tree to return to, while gates run on it.
	Running string
}

// loadMemory takes a memory that cannot be read for an empty one.
func loadMemory(dir string) memory {
	var m memory
	if file, err := os.OpenFile(filepath.Join(dir, memoryFile), os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); err == nil {
		defer file.Close()
		if content, err := io.ReadAll(io.LimitReader(file, maxMemory)); err != nil || exact.Unmarshal(content, &m) != nil {
			m = memory{}
		}
	}
	if m.Verdicts == nil {
		m.Verdicts = gate.Verdicts{}
	}
	return m
}

// updateMemory changes the memory in one step. The caller holds the lock on runningFile.
func updateMemory(dir string, change func(*memory)) error {
	m := loadMemory(dir)
	change(&m)
	content, err := exact.Marshal(m)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "memory-")
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(dir, memoryFile))
}
