package text

import (
	"crypto/sha256"
	"fmt"
)

// Hash is a short digest of values. Journals and branch names hold it, so it must never change.
func Hash(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:6])
}
