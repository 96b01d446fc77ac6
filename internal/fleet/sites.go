package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// sitesPath lists the fleets that a run has used, one for each remote, whatever its settings are now.
func sitesPath(store state.Store, run string) string {
	return filepath.Join(store.Dir(run), "fleet.json")
}

// ReadSites returns them.
func ReadSites(store state.Store, run string) (sites []Site, err error) {
	content, err := os.ReadFile(sitesPath(store, run))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(content, &sites)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; remove it, and the run's refs on the remote by hand", sitesPath(store, run), err)
	}
	return sites, nil
}

// Identified returns the site with the id that its run has on remote, or a new one.
func (site Site) Identified(ctx context.Context, store state.Store, repo *git.Repo, remote Remote) (Site, error) {
	site.ID = strings.ToLower(rand.Text()[:12])
	sites, err := ReadSites(store, site.Run)
	for _, known := range sites {
		if FindRemote(ctx, repo, known.Remote).Is(remote) {
			site.ID = known.ID
		}
	}
	return site, err
}

// Save comes before any attempt goes there.
func (site Site) Save(store state.Store) error {
	sites, err := ReadSites(store, site.Run)
	if err != nil {
		return err
	}
	content, err := json.Marshal(append(slices.DeleteFunc(sites, func(known Site) bool { return known.ID == site.ID }), site))
	if err != nil {
		return err
	}
	return renameio.WriteFile(sitesPath(store, site.Run), content, 0o600)
}

// Uncollected reports whether a fleet may still have the attempt, or its work.
func Uncollected(a *state.Attempt) bool {
	return a != nil && a.Site != "" && (a.Outcome == "" || a.Unsaved)
}
