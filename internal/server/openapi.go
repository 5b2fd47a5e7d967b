package server

import (
	"encoding/json"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// A list is never null, so that generated clients need not allow for it. huma has only this global to say so.
func init() { huma.DefaultArrayNullable = false }

func (s *Server) newAPI() huma.API {
	config := huma.DefaultConfig("Millrace", "1")
	// No page of docs, which would load scripts from elsewhere, and no $schema in replies.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.RejectUnknownQueryParameters = true
	config.Transformers = []huma.Transformer{failValidation}
	config.Info.Description = "Each operation's x-role is the least role that may call it."
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaNamer())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token":   {Type: "http", Scheme: "bearer"},
		"basic":   {Type: "http", Scheme: "basic"},
		"session": {Type: "apiKey", In: "cookie", Name: sessionCookie},
	}
	return huma.NewAPI(config, adapter{s})
}

// schemaNamer names a schema for its type. Of two types with one name, the later is led by its package's.
func schemaNamer() func(reflect.Type, string) string {
	owners := map[string]reflect.Type{}
	return func(t reflect.Type, hint string) string {
		name := huma.DefaultSchemaNamer(t, hint)
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || t.Name() == "" {
			return name
		}
		if owner, taken := owners[name]; taken && owner != t {
			home := path.Base(t.PkgPath())
			return strings.ToUpper(home[:1]) + home[1:] + name
		}
		owners[name] = t
		return name
	}
}

// OpenAPI gives the document that describes the routes under V1.
func (s *Server) OpenAPI() ([]byte, error) {
	document, err := json.MarshalIndent(s.api.OpenAPI(), "", "  ")
	return append(document, '\n'), err
}
