package source

import (
	"sync"

	"github.com/gosimple/slug"
)

// slugSettings guards the library's, which are global.
var slugSettings sync.Mutex

// Slug is the slugify of Argo CD's and the Flux Operator's templates.
func Slug(text string, longest int, betweenWords bool) string {
	slugSettings.Lock()
	defer slugSettings.Unlock()
	slug.MaxLength, slug.EnableSmartTruncate = longest, betweenWords
	return slug.Make(text)
}
