import type { RequestOf } from '@drover/api';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { Orders } from '../orders';
import { Tables } from '../sources/tables';
import { noteView } from './shapes';

@Controller()
export class NotesController {
  constructor(
    private readonly tables: Tables,
    private readonly orders: Orders,
  ) {}

  @Endpoint('notes')
  async list(filter: RequestOf<'notes'>) {
    return { notes: (await this.tables.read((model) => model.notes(filter))).map(noteView) };
  }

  @Endpoint('addNote')
  add(note: RequestOf<'addNote'>) {
    return this.orders.give('operator.add_note', note);
  }

  @Endpoint('removeNote')
  remove(note: RequestOf<'removeNote'>) {
    return this.orders.give('operator.remove_note', note);
  }

  @Endpoint('agentNotes')
  listAsAgents(filter: RequestOf<'notes'>) {
    return this.list(filter);
  }

  @Endpoint('addAgentNote')
  addAsAgents(note: RequestOf<'addNote'>) {
    return this.add(note);
  }

  @Endpoint('removeAgentNote')
  removeAsAgents(note: RequestOf<'removeNote'>) {
    return this.remove(note);
  }
}
