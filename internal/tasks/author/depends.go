package author

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	anyID       = pattern(`\b` + idPattern)
	idPart      = pattern(`\pL+|\d+`)
	link        = pattern(`\]\([^()]*\)`)
	nothing     = pattern(`(?i)^\PL*(none|no|n/?a|nothing|nil)\b|^[^\pL\d]*$`)
	allBefore   = pattern(`(?i)^\PL*all (of the |the )?(previous|prior|preceding|earlier|above)( stories| tasks)?\PL*$`)
	through     = pattern(`(?i)^\s*(to|through|thru|\.{2,3}|…|\p{Pd})\s*$`)
	conjunction = pattern(`(?i)^([^\pL\d]|and)*$`)
	// A remark may follow the last id, but not what may be a further story.
	remark = pattern(`^[^\pL\d]*$|^\s*[:\p{Pd}]?\s*\pL`)
)

// idKey is the same for US-001, us-1 and US 01.
func idKey(id string) string {
	parts := idPart().FindAllString(strings.ToLower(id), -1)
	for i, part := range parts {
		if trimmed := strings.TrimLeft(part, "0"); trimmed != "" {
			parts[i] = trimmed
		}
	}
	return strings.TrimPrefix(strings.Join(parts, "-"), "user-")
}

// An index finds stories by the ids that people type.
type index struct {
	ids   []string
	byKey map[string]int
}

// dependencies reads one value of the field of story own. A wrong edge costs a
// failed story, so what it cannot read for certain is an error.
func (x index) dependencies(value string, own int) ([]string, error) {
	s := strings.NewReplacer("*", "", "`", "", "[", "", "]", "").Replace(link().ReplaceAllString(value, ""))
	if bare := aside().ReplaceAllString(s, ""); strings.TrimSpace(bare) != "" || !anyID().MatchString(s) {
		s = bare
	}
	if nothing().MatchString(s) && !anyID().MatchString(s) {
		return nil, nil
	}
	if allBefore().MatchString(s) {
		return x.ids[:own], nil
	}
	unclear := fmt.Errorf("cannot tell which stories %q means; list their ids with commas, or write None, and put remarks in parentheses", text.Head(value, 200))
	var found []string
	end, previous := 0, -1
	for _, m := range anyID().FindAllStringIndex(s, -1) {
		between, id := s[end:m[0]], s[m[0]:m[1]]
		at, known := x.byKey[idKey(id)]
		switch {
		case !known:
			return nil, fmt.Errorf("no story has the id %s%s", text.Name(id), text.Suggest(id, slices.Delete(slices.Clone(x.ids), own, own+1)))
		case previous >= 0 && through().MatchString(between):
			span, ok := x.span(previous, at)
			if !ok {
				return nil, unclear
			}
			found = append(found, span...)
		case conjunction().MatchString(between):
			found = append(found, x.ids[at])
		default:
			return nil, unclear
		}
		end, previous = m[1], at
	}
	if rest := s[end:]; previous < 0 || !remark().MatchString(rest) || strings.ContainsAny(rest, "0123456789") {
		return nil, unclear
	}
	return found, nil
}

// span is a range of ids by their numbers, which need not be the file's order.
func (x index) span(from, to int) ([]string, bool) {
	var low, high int
	prefix := family(x.ids[from])
	if _, err := fmt.Sscanf(idKey(x.ids[from])+" "+idKey(x.ids[to])+"\n", prefix+"%d "+prefix+"%d\n", &low, &high); err != nil || low >= high {
		return nil, false
	}
	var ids []string
	for _, id := range x.ids {
		var n int
		if _, err := fmt.Sscanf(idKey(id), prefix+"%d", &n); err == nil && low <= n && n <= high {
			ids = append(ids, id)
		}
	}
	return ids, true
}
