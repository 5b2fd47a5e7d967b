package job

// object is a node of a JSON Schema.
type object = map[string]any

// scalarSchema admits numbers and flags without quotes, as the reader does.
var scalarSchema = object{"type": []string{"string", "number", "boolean", "null"}}

// JSONSchema describes job files for an editor, ready for json.Marshal. It is
// as lenient as the reader: choices are offered as examples, since any case, a
// synonym or ${...} will do, and unknown types and keys are allowed.
func JSONSchema(specs []Spec) map[string]any {
	types := make([]string, len(specs))
	rules := make([]object, len(specs))
	for i, spec := range specs {
		types[i] = spec.Type
		parameters := fieldsSchema(spec.Fields)
		parameters["type"] = []string{"object", "null"}
		rules[i] = object{
			"if":   object{"required": []string{"type"}, "properties": object{"type": object{"enum": append([]string{spec.Type}, spec.Aliases...)}}},
			"then": object{"title": spec.Title, "description": spec.Help, "properties": object{"parameters": parameters}},
		}
	}
	component := object{
		"type": "object", "required": []string{"type"}, "allOf": rules,
		"properties": object{
			"type":            object{"type": "string", "examples": types},
			"sources":         listSchema(scalarSchema),
			"transitions":     object{"propertyNames": object{"examples": choiceNames(triggers)}, "additionalProperties": listSchema(scalarSchema)},
			"skipped":         scalarSchema,
			"iterationTarget": scalarSchema,
			timeoutKey:        scalarSchema,
			"postProcessing":  object{"anyOf": []object{fieldsSchema(PostProcessing), scalarSchema}},
		},
	}
	return object{
		"$schema": "https://json-schema.org/draft/2020-12/schema",
		"title":   "Millrace job", "type": "object", "required": []string{"pipeline"},
		"properties": object{
			"type":         object{"enum": choiceNames(kinds)},
			"substitution": object{"examples": choiceNames(substitutions)},
			"pipeline":     object{"properties": object{"components": object{"additionalProperties": component}}},
		},
	}
}

func fieldsSchema(fields []Field) object {
	properties, required := object{}, []string{}
	for _, f := range fields {
		properties[f.Key] = f.schema()
		if f.Required && f.Default == "" && f.Unless.Key == "" && f.Aliases == nil {
			required = append(required, f.Key)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}

func listSchema(items object) object {
	return object{"anyOf": []object{{"type": "array", "items": items}, scalarSchema}}
}

func listOrGridSchema(items object) object {
	return object{"anyOf": []object{{"type": "array", "items": items}, scalarSchema, {"type": "object", "required": []string{"fromGrid"}}}}
}

func (f Field) schema() object {
	schema := object{}
	switch f.Type {
	case Ignored, Unsupported, Children:
	case List:
		schema = listOrGridSchema(scalarSchema)
	case Block:
		schema = object{"anyOf": []object{fieldsSchema(f.Cells), listSchema(object{})}}
	case Matrix:
		schema = listOrGridSchema(listSchema(scalarSchema))
	case Rows:
		cells := make([]object, len(f.Cells))
		for i, cell := range f.Cells {
			cells[i] = cell.schema()
		}
		schema = listOrGridSchema(object{"anyOf": []object{{"type": "array", "prefixItems": cells}, fieldsSchema(f.Cells), scalarSchema}})
	default:
		schema["type"] = scalarSchema["type"]
	}
	schema["description"] = f.Help
	if f.Default != "" {
		schema["default"] = f.Default
	}
	if f.Choices != nil {
		schema["examples"] = choiceNames(f.Choices)
	}
	return schema
}
