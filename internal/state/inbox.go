package state

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
)

// An Order is a command for a live run.
type Order struct {
	// Driver is the process that it is for, so that it cannot surprise a later one.
	Driver int `json:"driver"`
	// Stop lets running attempts finish and land, unless Now is set.
	Stop bool `json:"stop,omitempty"`
	Now  bool `json:"now,omitempty"`
	// Skip are units to give up.
	Skip    []string    `json:"skip,omitempty"`
	Land    *HandWork   `json:"land,omitempty"`
	Revert  *Revert     `json:"revert,omitempty"`
	Retry   *RetryOrder `json:"retry,omitempty"`
	Answers []Answer    `json:"answers,omitempty"`
}

// HandWork is the user's own work on a unit.
type HandWork struct {
	Unit string `json:"unit"`
	// Key is for the attempt that checks it, by which the sender finds the outcome.
	Key    string `json:"key"`
	Commit string `json:"commit"`
	Tree   string `json:"tree,omitempty"`
}

// The inbox is a folder of files, since a socket's path may not be as long as a repository's.
func (s Store) inbox(id string) string { return filepath.Join(s.Dir(id), "inbox") }

// Send leaves an order for the process that is driving run.
func (s Store) Send(run Open, o Order) error {
	o.Driver = s.driver(run.Branch).PID
	content, err := exact.Marshal(o)
	if err == nil {
		err = os.MkdirAll(s.inbox(run.ID), 0o700)
	}
	if err != nil {
		return err
	}
	name := filepath.Join(s.inbox(run.ID), fmt.Sprintf("%d-%d", time.Now().UnixNano(), os.Getpid()))
	return renameio.WriteFile(name, content, 0o600, renameio.WithTempDir(s.Dir(run.ID)))
}

// Receive empties a run's inbox and returns the orders for this process, oldest first.
func (s Store) Receive(id string) []Order {
	entries, _ := os.ReadDir(s.inbox(id)) // absent until the first order
	var orders []Order
	for _, entry := range entries {
		name := filepath.Join(s.inbox(id), entry.Name())
		content, _ := os.ReadFile(name)
		var o Order
		if os.Remove(name) == nil && exact.Unmarshal(content, &o) == nil && o.Driver == os.Getpid() {
			orders = append(orders, o)
		}
	}
	return orders
}
