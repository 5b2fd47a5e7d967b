package metl

import "slices"

// callInShared is how a shared job calls another of its own, of either kind.
const callInShared = "run-bundled-job"

var orchestrationTypes = []componentType{
	{"start", ids(444132438), nil},
	{"end-success", ids(-1946388514), nil},
	{"end-failure", ids(515156205), nil},
	{"and", ids(235671163), nil},
	{"or", ids(-1343684451), nil},
	{"begin", ids(-1785670938), nil},
	{"commit", ids(977205684), nil},
	{"rollback", ids(-1540940111), nil},
	{"if", ids(-1357378929), []slot{
		rows(3, "Condition", "condition"), one(2, "Mode", "mode"), one(4, "Combine Conditions", "combineConditions"), one(5, "Condition", "condition1")}},
	{"retry", ids(-158614544), []slot{
		one(2, "Number of Retries", "numberOfRetries"), one(3, "Retry Delay", "retryDelay"), one(4, "Retry Interval", "interval"), one(5, "Retry Time Unit", "unit")}},

	{"run-transformation", ids(1896325668), calling(one(2, "Transformation Job", "transformationJob"))},
	{"run-orchestration", ids(1785813072), calling(one(2, "Orchestration Job", "orchestrationJob"))},
	{callInShared, ids(-1180878087), calling(
		drop(6, "Melt Name"), one(2, "Job Name", "orchestrationJob"), drop(7, "Melt Package"), drop(8, "Melt Revision"), drop(9, "Melt Load Type"))},

	{"fixed-iterator", ids(1860489170), iterating(4, 7, 8,
		rows(3, "Iteration Values", "iterationValues"), list(2, "Variables to Iterate", "variablesToIterate"))},
	{"loop-iterator", ids(1025742816), iterating(6, 7, 8,
		one(2, "Variable to Iterate", "variableToIterate"), one(3, "Starting Value", "startingValue"),
		one(4, "Increment Value", "incrementValue"), one(5, "End Value", "endValue"))},
	{"grid-iterator", ids(-424773870), iterating(5, 6, 7,
		rows(4, "Grid Variable Mapping", "gridIteratorVariableMapping"), one(3, "Grid Variable", "gridVariable"))},
	{"table-iterator", ids(1227580116), iterating(5, 7, 13, located(8, 6, 0,
		rows(3, "Column Mapping", "columnMapping"), one(10, "Mode", "mode"), one(2, tableTitles, "targetTable"), list(4, "Order By", "orderBy"),
		one(9, "Sort", "sort"), one(11, "Query", "query"), rows(12, "Column Mapping", "columnMapping1"))...)},
	{"file-iterator", ids(1058406652), iterating(16, 15, 20,
		one(2, "Input Data Type", "inputDataType"), one(3, "Set Home Directory as Root", "setHomeDirectoryAsRoot"),
		one(4, "Input Data URL", "inputDataUrl"), one(17, "Input Data URL", "inputDataUrl"),
		one(18, "Input Data URL", "inputDataUrl"), one(19, "Input Data URL", "inputDataUrl"),
		one(5, "Recursive", "recursive"), one(6, "Username", "username"), one(7, "Password", "password"), one(8, "SFTP Key", "sftpKey"),
		one(9, "Filter Regex", "filterRegex"), rows(10, "Variables", "variables"), one(11, "Ignore Hidden", "ignoreHidden"),
		one(12, "Domain", "domain"), one(13, "Max Recursion Depth", "maxRecursionDepth"), one(14, "Max Iterations", "maxIterations"))},

	{"sql-executor", ids(-798585337), []slot{one(2, "SQL Script", "sqlScript")}},
	{"python-script", ids(-1773186829, -1773186960), []slot{
		one(3, "Interpreter", "interpreter"), one(2, "Script", "script"), one(4, "Timeout", "timeout"), one(5, "User", "user")}},
	{"bash-script", ids(-30576485, -30576616), []slot{one(2, "Script", "script"), one(3, "Timeout", "timeout"), one(4, "User", "user")}},

	{"query-to-scalar", ids(-1032749985), querying(located(4, 7, 0,
		rows(3, "Scalar Variable Mapping", "scalarVariableMapping"), one(20, modeTitles, "mode"), one(2, "SQL Query", "query"), one(5, tableTitles, "table")))},
	{"query-to-grid", ids(1155583855), querying(located(3, 20, 0,
		slot{9, "Grid Variable Mapping", "gridVariableMapping", ontoGridIn(8)}, one(8, "Grid Variable", "gridVariable"),
		one(2, modeTitles, "mode"), one(7, "SQL Query", "query"), one(4, tableTitles, "table")))},
	{"table-metadata-to-grid", ids(356330947), located(2, 3, 0,
		list(6, "Grid Variable Mapping", "gridVariableMapping"), one(5, "Grid Variable", "gridVariable"), one(7, tableTitles, "targetTable"))},
	{"append-to-grid", ids(-369209785), []slot{
		one(7, "Append/Prepend|Operation", "operation"), one(2, "Target Grid Variable", "targetGridVariable"), drop(3, "Fixed/Grid"),
		rows(4, "Values Grid", "valuesGrid"), one(5, "Source Grid Variable", "sourceGridVariable"), {6, "Column Mapping", "columnMapping", ontoGridIn(2)}}},
	{"remove-from-grid", ids(1395699082), []slot{
		list(3, "Key Columns", "keyColumns"), one(2, "Target Grid Variable", "targetGridVariable"), one(4, "Operation", "operation"), drop(5, "Fixed/Grid"),
		rows(6, "Values Grid", "valuesGrid"), one(7, "Source Grid Variable", "sourceGridVariable"), {8, "Key Column Mapping", "columnMapping", ontoListIn(3)}}},

	{"create-table", ids(1611478312), located(2, 3, 0,
		one(6, "Create/Replace", "createReplace"), one(4, "New Table Name", "newTableName"), rows(5, "Columns|Table Metadata", "columns"),
		list(7, "Clustering Keys", "clusteringKeys"), one(8, "Data Retention Time in Days", "dataRetentionTimeInDays"),
		one(9, "Comment", "comment"), list(11, "Primary Keys", "primaryKeys"), one(12, "Table Type", "tableType"))},
	{"delete-tables", ids(-1291941950), located(2, 3, 0, one(5, "Ignore Missing", "ignoreMissing"), list(4, tableTitles, "targetTable"))},
	{"truncate-table", ids(237373210), located(3, 4, 6, byIDOnly, list(5, tableTitles, "targetTable"))},
	{"assert-table", ids(-377483579), located(2, 3, 0, countingRows(101,
		one(100, "Exists", "exists"), one(4, tableTitles, "tableName"), rows(5, "Table Metadata", "tableMetadata"))...)},

	{"database-query", ids(-741198691), loading(located(9, 13, 15,
		one(2, "Database Type", "databaseType"), one(3, "Connection URL", "connectionUrl"), one(6, "Username", "username"), one(7, "Password", "password"),
		one(101, modeTitles, "basicAdvancedMode"), one(8, "SQL Query", "sqlQuery"), one(14, tableTitles, "targetTable"), one(20, "Data Schema", "dataSchema"),
		drop(12, "Concurrency")))},
	{"excel-query", ids(1897708461), fromService(one(401, "Cell Range", "cellRange"), one(402, "Contains Header Row", "containsHeaderRow"))},
	{"s3-load", ids(773867971, 1449697230), copying(one(4, "S3 Object Prefix", "s3ObjectPrefix"))},
	{"azure-blob-storage-load", ids(1989138124), copying(one(0, "Azure Storage Location", "azureStorageLocation"))},
	{"s3-unload", ids(374945314), []slot{
		one(121, "Single File", "singleFile"), one(8, tableTitles, "targetTable"), rows(31, "Null If", "nullIf")}},
	{"sns-message", ids(438858066), []slot{
		one(3, "Topic Name", "topicName"), one(2, "AWS Region", "awsRegion"), one(4, "Subject", "subject"), one(5, "Message", "message")}},
	{"sqs-message", ids(-159239741), []slot{
		one(0, "Queue Name", "queueName"), one(0, "Region|AWS Region", "awsRegion"), one(0, "Message", "message"), one(0, "Message Format", "messageFormat")}},

	// The keys of these all come from their titles.
	{"alter-warehouse", ids(-1859466705), nil},
	{"alter-table", ids(-875573236), nil},
	{"alter-external-table", ids(749275927), nil},
	{"alter-masking-policy", ids(-113659674), nil},
	{"create-external-table-sf", ids(1364466516), nil},
	{"create-file-format", ids(655623811), nil},
	{"create-stream", ids(1435881828), nil},
	{"refresh-external-table", ids(-1211855512), nil},
	{"data-transfer-object", ids(620619864), nil},
	{"sql-server-output", ids(-25143249), nil},
	{"api-extract", ids(1043089869), nil},
	{"api-query", ids(1214167305, 1214167174), fromService(byIDOnly)},
	{"rds-query", ids(716056355), loading(located(0, 0, 0, byIDOnly,
		one(0, "Database Type|RDS Type", "databaseType"), one(0, modeTitles, "basicAdvancedMode"), one(0, tableTitles, "targetTable"),
		rows(0, "JDBC Options", "connectionOptions")))},
	{"bigquery-query", ids(-888888192), fromService(byIDOnly)},
	{"servicenow-query", ids(930622248), fromService(byIDOnly)},
}

const (
	tableTitles = "Target Table|Table|Table Name"
	modeTitles  = "Basic/Advanced|Basic/Advanced Mode"
)

func calling(slots ...slot) []slot {
	return append(slots, rows(4, "Set Scalar Variables", "setScalarVariables"), slot{5, "Set Grid Variables", "setGridVariables", asGridSettings})
}

// iterating adds what all iterators have. The slots of the stop condition follow each other.
func iterating(breaks, concurrency, stop int, slots ...slot) []slot {
	return append(slots,
		one(breaks, "Break on Failure", "breakOnFailure"), one(concurrency, "Concurrency", "concurrency"),
		one(stop, "Stop on Condition", "stopOnCondition"), one(stop+1, "Stop Condition Mode", "stopMode"), rows(stop+2, "Condition", "condition"),
		one(stop+3, "Combine Conditions", "combineConditions"), one(stop+4, "Condition", "condition1"),
		one(999, "Record Values In Task History", "recordValuesInTaskHistory"))
}

func querying(slots []slot) []slot {
	return append(slots, list(6, "Table Columns", "tableColumns"), one(10, "Limit", "limit"), list(11, "Order By", "orderBy"),
		one(12, "Sort", "sort"), rows(13, "Filter Conditions", "filterConditions"), one(14, "Combine Conditions", "combineCondition"))
}

func countingRows(first int, slots ...slot) []slot {
	return append(slots, one(first, "Row Count Comparison Type", "rowCountComparisonType"), one(first+1, "Row Count Value", "rowCountValue"),
		one(first+2, "Lower Value", "lowerValue"), one(first+3, "Upper Value", "upperValue"))
}

// loading adds what all query components have.
func loading(slots []slot) []slot {
	return append(slots, one(102, "Data Source", "dataSource"), list(103, "Data Selection", "dataSelection"),
		rows(104, "Data Source Filter", "dataSourceFilter"), one(105, "Combine Filters", "combineFilters"), one(106, "Limit", "limit"),
		rows(11, "Connection Options", "connectionOptions"), list(17, "Primary Keys", "primaryKeys"),
		one(2000, "Type", "type"), slot{40502, "Load Options", "loadOptions", asPositions})
}

func fromService(slots ...slot) []slot {
	return loading(located(13, 14, 16, append(slots, one(2, modeTitles, "basicAdvancedMode"), one(10, "SQL Query", "sqlQuery"), one(15, tableTitles, "targetTable"))...))
}

// copying lists the options of COPY INTO. Each file type has its own Null If and Trim Space.
func copying(source slot) []slot {
	return slices.Concat(located(6, 7, 5, source, one(8, tableTitles, "targetTable"), list(9, "Load Columns", "loadColumns")), []slot{
		one(10, "Format", "format"), one(11, "File Type|Data File Type", "fileType"), one(12, "Compression|Compression Method", "compression"),
		one(20, "Record Delimiter", "recordDelimiter"), one(21, "Field Delimiter|Delimiter", "fieldDelimiter"), one(22, "Skip Header|Ignore Header Rows", "skipHeader"),
		one(23, "Date Format", "dateFormat"), one(24, "Time Format", "timeFormat"), one(25, "Timestamp Format", "timestampFormat"),
		one(27, "Escape", "escape"), one(28, "Escape Unenclosed Field", "escapeUnenclosedField"), one(29, "Trim Space", "trimSpace"),
		one(30, "Field Optionally Enclosed", "fieldOptionallyEnclosed"), rows(31, "Null If", "nullIf"),
		one(32, "Error On Column Count Mismatch", "errorOnColumnCountMismatch"), one(33, "Empty Field as Null", "emptyFieldAsNull"),
		one(34, "Encoding Type", "encodingType"), one(35, "Skip Blank Lines", "skipBlankLines"), one(42, "Strip Outer Array", "stripOuterArray"),
		rows(46, "Null If", "nullIf1"), one(47, "Trim Space", "trimSpace1"), one(120, "On Error", "onError"), one(121, "n", "n"),
		one(123, "Purge Files|Purge S3 Files", "purgeFiles"), one(124, "Truncate Columns", "truncateColumns"), one(125, "Force Load", "forceLoad"),
		one(126, "Match By Column Name", "matchByColumnName"), one(200, "Stage", "stage"), one(201, "Pattern", "pattern"),
	})
}
