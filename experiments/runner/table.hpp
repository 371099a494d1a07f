// The table on the terminal, printed a row at a time.
#pragma once

#include "experiments/cases/case.hpp"

namespace undula::experiments {

class Table {
 public:
  // Prints the heading. A label that is empty in every case gets no column.
  Table(const Names& columns, const std::vector<Case>& cases);
  void print(const Row& row, size_t number) const;

 private:
  struct Column {
    std::string name;
    size_t width;
    bool is_label;
  };

  std::vector<Column> columns_;
  std::string total_;
};

}  // namespace undula::experiments
