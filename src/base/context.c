#include "base/context.h"

ShoalRows rows_slice(const ShoalRows *rows, const ShoalColumns *columns, size_t first,
                     size_t count) {
    return (ShoalRows){
        .count = count,
        .numbers = rows->numbers ? rows->numbers + first * columns->number_count : NULL,
        .texts = rows->texts ? rows->texts + first * columns->text_count : NULL,
        .groups = rows->groups ? rows->groups + first : NULL,
        .times = rows->times ? rows->times + first : NULL,
        .weights = rows->weights ? rows->weights + first : NULL,
        .records = rows->records ? rows->records + first : NULL,
    };
}
