package run

import (
	"slices"

	"github.com/ralph-fanout/ralph-fanout/merge"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// moveBase makes what has just landed the base of the batch's ratchets.
func (b *openBatch) moveBase(landings []merge.Landing) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.base = landings[len(landings)-1].Commit
	for _, l := range landings {
		for _, id := range b.gatesOf[l.Unit] {
			// The base now has the unit's files under their new names.
			if g := b.gates[id.ID]; g.BaseCommand != "" {
				g.BaseCommand = g.Command
				b.gates[id.ID] = g
			}
		}
	}
}

// namesFiles reports whether a ratchet of the batch has clean or tolerated files.
func (b *openBatch) namesFiles() bool {
	return slices.ContainsFunc(b.Offers, func(o Offer) bool {
		return slices.ContainsFunc(o.Request.Checks.Ratchets, func(r worker.Ratchet) bool { return len(r.Clean)+len(r.Tolerated) > 0 })
	})
}

// ratchetsOf returns what units ask of the ratchets together.
func (b *openBatch) ratchetsOf(units []string) []worker.Ratchet {
	if !b.namesFiles() {
		return nil
	}
	var all []worker.Ratchet
	for _, o := range b.Offers {
		if slices.Contains(units, o.Request.Unit) {
			all = append(all, o.Request.Checks.Ratchets...)
		}
	}
	return joinRatchets(all)
}

// joinRatchets makes one ratchet of those with the same command. A file must be
// clean if any of them says so, and is tolerated only if all of them do.
func joinRatchets(all []worker.Ratchet) (joined []worker.Ratchet) {
	for _, r := range all {
		i := slices.IndexFunc(joined, func(j worker.Ratchet) bool { return j.Command == r.Command })
		if i < 0 {
			joined = append(joined, worker.Ratchet{Command: r.Command, Clean: slices.Clone(r.Clean), Tolerated: slices.Clone(r.Tolerated)})
			continue
		}
		tolerated := map[string]bool{}
		for _, file := range r.Tolerated {
			tolerated[file] = true
		}
		joined[i].Clean = append(joined[i].Clean, r.Clean...)
		joined[i].Tolerated = slices.DeleteFunc(joined[i].Tolerated, func(file string) bool { return !tolerated[file] })
	}
	return joined
}
